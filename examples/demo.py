"""Sync a folder of Markdown into Chroma, and answer a question with citations.

Run it with `make demo`, or from the project's root with `python -m examples.demo`.
"""

import argparse
import hashlib
import sys
from pathlib import Path

from chromadb import Settings
from langchain_chroma import Chroma
from langchain_core.documents import Document

from crumbsplit import CrumbsplitError
from crumbsplit.cli.output import printable, report_skipped
from crumbsplit.corpus.files import find_inputs, read_input
from crumbsplit.langchain import PassageRetriever, SemanticBufferSplitter, SyncedIndex
from examples.minilm import MODEL, langchain_model

EXAMPLE_FOLDER = Path(__file__).parent / "docs"
EXAMPLE_QUESTION = "When is it safe to open the kiln?"
EDITED = "kiln.md"


def demo(texts, question, home, is_example):
    index = SyncedIndex(home / "ledger.db", langchain_model(), model=MODEL)
    settings = Settings(anonymized_telemetry=False)
    store = Chroma("demo", index.embeddings, str(home / "chroma"), client_settings=settings)
    splitter = SemanticBufferSplitter.for_model(MODEL, preset="retrieval", add_citations=True)

    def sync(files):
        documents = [Document(text, metadata={"source": name}) for name, text in files.items()]
        bars = sys.stderr.isatty()
        return index.sync(documents, store, splitter, prune=True, force=True, show_progress=bars)

    if is_example:  # the edit is played backwards, so that no file changes
        earlier = texts[EDITED].rstrip().rpartition("\n")[0]
        show(f"Load the examples, with {EDITED} one line short\n")
        show(sync(texts | {EDITED: earlier}))
        show(f"\nSync again, now that {EDITED} has its last line\n")
    else:
        show(f"Sync the folder into {home}\n")
    show(sync(texts))

    show(f"\nAsk: {question}")
    for passage in PassageRetriever(vectorstore=store).invoke(question):
        show("\n{citation}, lines {start_line} to {end_line}".format_map(passage.metadata))
        show(passage.page_content, margin="  | ")


def show(text, margin=""):
    """Control characters in a document or a name must not act on the terminal."""
    for line in str(text).split("\n"):
        print((margin + printable(line)).rstrip(), flush=True)


def read_folder(folder):
    texts, skipped = {}, set()
    for item in find_inputs([folder], skipped=skipped):
        try:
            texts[Path(item.source).relative_to(folder).as_posix()] = read_input(item, None)[0]
        except CrumbsplitError as error:
            print(printable(f"{item.source} {error}"), file=sys.stderr)
    report_skipped(skipped)
    return texts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", default="", help="your Markdown, in place of the examples")
    parser.add_argument("--question", default="")
    parser.add_argument("--store", type=Path, default=Path("build/demo"), help="where to keep it")
    arguments = parser.parse_args()
    if arguments.folder and not arguments.question:
        sys.exit("Give a question too, as in: make demo FOLDER=docs QUESTION='How do I start?'")
    folder = Path(arguments.folder or EXAMPLE_FOLDER).expanduser().resolve()
    if not folder.is_dir() or not (texts := read_folder(folder)):
        sys.exit(printable(f"{folder} is no folder of Markdown files: give one that is."))
    home = arguments.store / hashlib.sha1(bytes(folder)).hexdigest()[:8]  # a store for each folder
    home.mkdir(parents=True, exist_ok=True)
    question = (arguments.question or EXAMPLE_QUESTION).encode(errors="replace").decode()
    try:
        demo(texts, question, home, is_example=not arguments.folder)
    except CrumbsplitError as error:
        sys.exit(printable(str(error)))


if __name__ == "__main__":
    main()
