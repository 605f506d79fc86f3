"""From Word, PDF, sheets and the like to Markdown, on this machine. Needs the extra `convert`."""

import os
import re
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import is_zipfile

# MarkItDown imports ONNX Runtime, which otherwise reports to its maker.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

from markitdown import (
    DocumentConverter,
    DocumentConverterResult,
    MarkItDown,
    StreamInfo,
    converters,
)

_MARKUP = re.compile(r"[\\`*|~]|\](?=[(\[])|<(?=[\w/!?])|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")


def to_markdown(file: Path) -> str:
    # A notebook is always UTF-8. MarkItDown would guess from its start, which a plot can fill.
    known = StreamInfo(charset="utf-8" if file.suffix.lower() == ".ipynb" else None)
    return _markitdown().convert_local(file, stream_info=known).markdown


def read_pdf(file: Path) -> tuple[str, list[int]]:
    """The pages' text with form feeds between, and the numbers of pages that are only pictures."""
    from pypdfium2 import PdfDocument

    texts, scanned = [], []
    with closing(PdfDocument(file)) as document:
        for number, page in enumerate(document, start=1):
            with closing(page):
                text = page.get_textpage().get_text_range()
                if not text.strip() and any(page.get_objects()):
                    scanned.append(number)
            # PDFium writes U+FFFE for a hyphen that ends a line.
            texts.append("\n".join(text.replace("\ufffe", "-\n").splitlines()) + "\n")
    return "\f".join(texts), scanned


@cache
def _markitdown() -> MarkItDown:
    """MarkItDown with local converters only, since some built-in ones call online services."""
    markitdown = MarkItDown(enable_builtins=False)
    for converter in (
        converters.HtmlConverter,
        converters.DocxConverter,
        converters.EpubConverter,
        converters.IpynbConverter,
        converters.PptxConverter,
        _WorkbookConverter,
    ):
        markitdown.register_converter(converter())
    return markitdown


class _WorkbookConverter(DocumentConverter):
    """MarkItDown's own goes through pandas, which rounds numbers and reads "NA" as no value."""

    def accepts(self, file_stream: BinaryIO, stream_info: StreamInfo, **_: Any) -> bool:
        return (stream_info.extension or "").lower() in (".xlsx", ".xls")

    def convert(
        self, file_stream: BinaryIO, stream_info: StreamInfo, **_: Any
    ) -> DocumentConverterResult:
        return DocumentConverterResult("\n\n".join(_visible_sheets(file_stream)))


def _visible_sheets(file: BinaryIO) -> Iterator[str]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    hidden = _hidden_lines(file) if is_zipfile(file) else {}  # the older format is no archive
    file.seek(0)
    book = CalamineWorkbook.from_filelike(file)
    for sheet in book.sheets_metadata:
        if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet:
            grid = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
            hidden_rows, hidden_columns = hidden.get(sheet.name, (set(), set()))
            top, left = grid.start or (0, 0)
            values: list[Any] = grid.to_python(preserve_errors=True)
            cells = [
                [cell for column, cell in enumerate(row, left + 1) if column not in hidden_columns]
                for number, row in enumerate(values, top + 1)
                if number not in hidden_rows
            ]
            if rows := [row for row in ([*map(_written, row)] for row in cells) if any(row)]:
                rows.insert(1, ["---"] * len(rows[0]))
                table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
                yield f"## {_written(sheet.name)}\n\n{table}"


def _hidden_lines(file: BinaryIO) -> dict[str, tuple[set[int], set[int]]]:
    """Each sheet's hidden rows and columns, from 1. Rows that a filter hides are no secret."""
    from openpyxl import load_workbook

    hidden = {}
    for sheet in load_workbook(file).worksheets:
        rows = {number for number, row in sheet.row_dimensions.items() if row.hidden}
        runs = [run for run in sheet.column_dimensions.values() if run.hidden]
        columns = {column for run in runs for column in range(run.min, run.max + 1)}
        hidden[sheet.title] = (set() if sheet.auto_filter.filterColumn else rows), columns
    return hidden


def _written(cell: object) -> str:
    """On one line, and escaped where Markdown would take it for markup."""
    if isinstance(cell, float):  # as a workbook keeps whole numbers too
        return repr(cell).removesuffix(".0")
    text = str(getattr(cell, "value", cell))  # an error, such as #DIV/0!, has its text there
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
