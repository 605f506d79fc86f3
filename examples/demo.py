"""Sync a folder of Markdown into Chroma, sync one edit, and answer a question with citations.

Run it with `make demo`, or from the project's root with `python -m examples.demo`.
"""

import argparse
import hashlib
import sys
from pathlib import Path

from chromadb import Settings
from langchain_chroma import Chroma
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings

from crumbsplit import CrumbsplitError
from crumbsplit.cli.output import printable
from crumbsplit.corpus.files import find_inputs, read_input
from crumbsplit.langchain import PassageRetriever, SemanticBufferSplitter, SyncedIndex
from notebooks.minilm import MODEL, embed

EXAMPLE_FOLDER = Path(__file__).parent / "docs"
EXAMPLE_QUESTION = "When is it safe to open the kiln?"
BUDGET = 1000  # characters, to fit a screen. The default is 4,000.


class MiniLM(Embeddings):
    def embed_documents(self, texts):
        return [embed(text) for text in texts]

    def embed_query(self, text):
        return embed(text)


def demo(texts, question, home):
    index = SyncedIndex(home / "ledger.db", MiniLM(), model=MODEL)
    settings = Settings(anonymized_telemetry=False)
    store = Chroma("demo", index.embeddings, str(home / "chroma"), client_settings=settings)
    splitter = SemanticBufferSplitter(preset="retrieval", add_citations=True)

    def sync(files):
        documents = [Document(text, metadata={"source": name}) for name, text in files.items()]
        bars = sys.stderr.isatty()
        return index.sync(documents, store, splitter, prune=True, force=True, show_progress=bars)

    # The edit is played backwards, so that no file changes and the store ends up true to them all.
    edited = max(texts, key=lambda name: len(texts[name]))
    earlier = texts[edited].rstrip().rpartition("\n")[0]
    show(f"1. Load the folder into {home}, with {edited} one line short\n")
    show(sync(texts | {edited: earlier}))
    show(f"\n2. Sync again, now that {edited} has its last line\n")
    show(sync(texts))

    show(f"\n3. Ask: {question}")
    for passage in PassageRetriever(vectorstore=store, budget=BUDGET).invoke(question):
        show("\n{citation}, lines {start_line} to {end_line}".format_map(passage.metadata))
        show(passage.page_content, margin="  | ")


def show(text, margin=""):
    """Control characters in a document or a name must not act on the terminal."""
    for line in str(text).split("\n"):
        print((margin + printable(line)).rstrip(), flush=True)


def read_folder(folder):
    texts = {}
    for item in find_inputs([folder]):
        try:
            texts[Path(item.source).relative_to(folder).as_posix()] = read_input(item, None)[0]
        except CrumbsplitError as error:
            print(printable(f"{item.source} {error}"), file=sys.stderr)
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
        demo(texts, question, home)
    except CrumbsplitError as error:
        sys.exit(printable(str(error)))


if __name__ == "__main__":
    main()
