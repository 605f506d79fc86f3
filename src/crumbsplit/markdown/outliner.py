"""Headings as Logseq and other outliners write them: `- ## Title`, with bullets under it."""

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.dividers import BULLET
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.wrappers import Wrapper

_SIGN = compile_pattern(r"[-+*][ ]#{1,6}+[ ]")
_INDENTED_LINES = r"(?:(?:\n[ \t]*+$)*+\n(?P=pad)(?:\t|[ ]{2}).*+)*+"
_HEADED_BULLET = compile_pattern(
    r"(?m)^(?P<pad>[ \t]*+)(?P<bullet>[-+*][ ])#{1,6}+[ ]++\S.*+"
    r"(?:\n[ \t]++(?![-+*][ ]|\d++\.[ ])\S.*+)*+"  # its own text, or `collapsed:: true`
    rf"(?=\n++(?P=pad)(?:\t|[ ]{{2}})[ \t]*+(?:[-+*]|\d++\.)[ ]){_INDENTED_LINES}"
)


def headed_bullets(text: str, blocks: list[Block]) -> list[Wrapper]:
    """Those at the top of a list. The ones inside them come to the top once they are opened."""
    found = []
    for block in blocks if "- #" in text or "* #" in text or "+ #" in text else ():
        if block.kind == kinds.LIST and _SIGN.search(text, block.start, block.end):
            margin = len(text[block.start : block.end]) - len(
                text[block.start : block.end].lstrip()
            )
            for item in _HEADED_BULLET.finditer(text, block.start, block.end):
                if len(item["pad"]) == margin and "\t" not in item["pad"]:
                    end = item.start() + len(item[0].rstrip())
                    found.append(Wrapper("", BULLET, *item.span("bullet"), end, end))
    return found
