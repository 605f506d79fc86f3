"""Draws one page as LangChain cuts it and as we do: python docs/tools/picture.py"""

from html import escape
from pathlib import Path

from langchain_text_splitters import RecursiveCharacterTextSplitter, TextSplitter

from crumbsplit import SemanticBufferSplitter

PAGE = """\
# Kiln handbook

## Safety

Never open a kiln above 100 °C.

## Firing schedules

| Firing      | Ramp (°C/h) | Peak (°C) |
|-------------|-------------|-----------|
| Bisque      | 80          | 1000      |
| Earthenware | 120         | 1100      |
| Stoneware   | 150         | 1240      |
| Porcelain   | 150         | 1280      |
"""
SIZES = {"chunk_size": 220, "chunk_overlap": 0}
WIDTH, GAP, LINE = 380, 12, 17  # pixels: a column, the space around a box, and a line of text
STYLE = """
text { font: 13px monospace; fill: #1f2328; white-space: pre }
.title { font: bold 14px sans-serif }
.context { font-weight: bold; fill: #0550ae }
.chunk { fill: #f6f8fa; stroke: #8c959f }
"""


def text(x: int, y: int, line: str, kind: str) -> str:
    return f'<text x="{x}" y="{y}" class="{kind}" xml:space="preserve">{escape(line)}</text>'


def column(x: int, title: str, splitter: TextSplitter) -> tuple[list[str], int]:
    """A box for each chunk, and the height of them all."""
    shapes, y = [text(x, GAP + LINE, title, "title")], 2 * GAP + LINE
    for chunk in splitter.split_text(PAGE):
        lines = chunk.splitlines()
        height = len(lines) * LINE + GAP
        shapes.append(f'<rect x="{x}" y="{y}" width="{WIDTH}" height="{height}" class="chunk"/>')
        for number, line in enumerate(lines, start=1):
            kind = "context" if line.startswith("Context: ") else "source"
            shapes.append(text(x + GAP, y + number * LINE, line, kind))
        y += height + GAP
    return shapes, y


def draw() -> str:
    theirs, left = column(GAP, "LangChain", RecursiveCharacterTextSplitter(**SIZES))
    ours, right = column(WIDTH + 3 * GAP, "crumbsplit", SemanticBufferSplitter(**SIZES))
    size = f'width="{2 * WIDTH + 4 * GAP}" height="{max(left, right)}"'
    view = f'viewBox="0 0 {2 * WIDTH + 4 * GAP} {max(left, right)}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {view}>\n<style>{STYLE}</style>'
    return "\n".join([head, f'<rect {size} fill="white"/>', *theirs, *ours, "</svg>\n"])


if __name__ == "__main__":
    (Path(__file__).parents[1] / "cuts.svg").write_text(draw(), encoding="utf-8", newline="\n")
