"""The folder search converts documents truly, and on this machine."""

import datetime
import os
import subprocess
import sys
import wave
import zipfile
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from markitdown import MarkItDownException, converters
from openpyxl import Workbook
from openpyxl.chart import BarChart

from crumbsplit import Chunker
from crumbsplit.search.converters import to_markdown

TEXTS = ["NA", "02134", "NaN", "a | b", "2*3*4", "<b>x</b>", "<!-- y -->", "[a](b)", "_c_", "&lt;"]
CELLS = {
    **{text: text for text in [*TEXTS, "C:\\*", "`d`", "#DIV/0!"]},
    1234567.89: "1234567.89",
    123456789012345: "123456789012345",
    0: "0",
    True: "True",
    datetime.date(2024, 2, 29): "2024-02-29",
    "two\nlines": "two lines",
}


def test_a_sheet_gives_its_cells_as_they_are(tmp_path):
    book = Workbook()
    for cell in ["Value", None, *CELLS]:
        book.active.append([cell])
    book.save(tmp_path / "a.xlsx")
    text = to_markdown(tmp_path / "a.xlsx")
    tokens = MarkdownIt().enable("table").parse(text)
    shown = ["".join(part.content for part in one.children) for one in tokens if one.children]
    assert shown == ["Sheet", "Value", *CELLS.values()]
    (chunk,) = Chunker(preset="retrieval").split(text).chunks
    assert [cell for cell in CELLS.values() if cell not in chunk.text.replace("\\|", "|")] == []


@pytest.mark.parametrize("top", [[], [["Fares"], []], [[], [None, "Fares"], ["From", "May"], []]])
def test_each_piece_of_a_long_sheet_has_the_names_of_its_columns(tmp_path, top):
    book = Workbook()
    for row in [*top, ["Stop", "Distance", "Fare"], *([f"S{n}", n, n / 2] for n in range(200))]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    chunks = Chunker(preset="retrieval").split(to_markdown(tmp_path / "a.xlsx")).chunks
    assert len(chunks) > 1 and all("Distance" in chunk.text for chunk in chunks[1:])


@pytest.mark.parametrize("is_filtered", [False, True])
def test_hidden_columns_and_rows_are_left_out_but_not_filtered_ones(tmp_path, is_filtered):
    book = Workbook()
    sheet = book.active
    for row in ([], ["Name", "Pay", "Bonus", "Room"], ["Ann", 1, 2, 3], ["Bob", 4, 5, 6]):
        sheet.append([None, *row])
    sheet.column_dimensions.group("C", "D", hidden=True)
    sheet.row_dimensions[3].hidden = True
    if is_filtered:
        sheet.auto_filter.ref = "B2:E4"
        sheet.auto_filter.add_filter_column(0, ["Bob"])
    book.save(tmp_path / "a.xlsx")
    rows = "| Name | Room |\n| --- | --- |\n" + "| Ann | 3 |\n" * is_filtered + "| Bob | 6 |"
    assert to_markdown(tmp_path / "a.xlsx") == f"## Sheet\n\n{rows}"


def test_only_visible_sheets_with_cells_are_read(tmp_path):
    book = Workbook()
    for state in ("hidden", "visible", "veryHidden"):
        sheet = book.create_sheet(state)
        sheet.append([state])
        sheet.sheet_state = state
    book.create_chartsheet().add_chart(BarChart())
    book.save(tmp_path / "a.xlsx")
    assert to_markdown(tmp_path / "a.xlsx") == "## visible\n\n| visible |\n| --- |"


@pytest.mark.parametrize("name", ["sound.pptx", "sounds.docx", "sounds.epub"])
def test_sound_under_a_document_s_name_reaches_no_transcriber(tmp_path, monkeypatch, name):
    heard = []
    monkeypatch.setattr(converters.AudioConverter, "convert", lambda *_, **__: heard.append(name))
    with wave.open(str(tmp_path / "sound.pptx"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(range(256)) * 99)
    if name.startswith("sounds"):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.write(tmp_path / "sound.pptx", "a.wav")
    with pytest.raises(MarkItDownException):
        to_markdown(tmp_path / name)
    assert not heard


# Prints the setting at the moment of the import, and ends before ONNX Runtime is loaded.
SPY = """
import importlib, os, sys
def spy(event, arguments):
    if event == "import" and arguments[0].startswith("onnxruntime"):
        print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
        os._exit(0)
sys.addaudithook(spy)
importlib.import_module(sys.argv[1])
"""


@pytest.mark.parametrize(
    ("module", "setting"),
    [
        ("crumbsplit.local_model", "0"),
        ("crumbsplit.local_model", None),
        ("crumbsplit.search.converters", "0"),
        ("crumbsplit.search.converters", None),
        ("examples.demo", None),
        ("benchmarks.models", None),
    ],
)
def test_telemetry_is_off_before_onnx_runtime_loads_unless_the_user_set_it(module, setting):
    if not module.startswith("crumbsplit."):
        pytest.importorskip("onnx", reason="the demo and the benchmarks need the `dev` group")
    env = {key: value for key, value in os.environ.items() if key != "ORT_DISABLE_TELEMETRY"}
    env |= {"ORT_DISABLE_TELEMETRY": setting} if setting else {}
    script, root = [sys.executable, "-c", SPY, module], Path(__file__).parents[2]
    done = subprocess.run(script, env=env, cwd=root, capture_output=True, text=True)
    assert done.stdout.strip() == (setting or "1"), done.stderr
