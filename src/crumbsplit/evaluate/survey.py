"""What a splitter's chunks hold. This needs no questions."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from crumbsplit.chunk import Span
from crumbsplit.chunker import Chunker
from crumbsplit.errors import CrumbsplitError
from crumbsplit.evaluate.documents import Documents, Ink, Structure, ink_of, size
from crumbsplit.evaluate.splitters import PlacedChunk, installed_peers, peer_chunks, split
from crumbsplit.options import Options
from crumbsplit.report.layout import TINY_CHARS


@dataclass(frozen=True, slots=True)
class Survey:
    """The floats are percentages. Tokens are counted only for a model."""

    chunks: int
    characters: int
    tokens: int | None
    past_window: float | None  # of the tokens
    cut_code: int
    cut_tables: int
    no_heading: float  # of the chunks
    tiny: float  # of the chunks
    markup: float  # of the non-blank characters
    repeated: float  # of the non-blank characters


def survey_splitters(
    texts: Mapping[str, str], ours: Mapping[str, Chunker], model: Options | None, errors: list[str]
) -> dict[str, Survey]:
    """Our settings, then the installed peers at the first one's limit. Failures join `errors`."""
    documents = Documents(dict(texts))
    found: dict[str, list[PlacedChunk]] = {name: [] for name in ours}
    for doc in texts:
        try:
            parts = {name: list(split(chunker, documents, doc)) for name, chunker in ours.items()}
        except CrumbsplitError as error:
            errors.append(f"{doc}: {str(error).removeprefix(f'{doc!r}: ')}")
            del documents.documents[doc]  # for every splitter, so that the rows still compare
            continue
        for name, chunks in parts.items():
            found[name] += chunks
    first = next(iter(ours.values())).options
    for name, peer in installed_peers(first.max_size, first.length_function).items():
        try:
            found[name] = peer_chunks(peer, documents)
        except Exception as error:  # another library's fault must not cost the other rows
            errors.append(f"{name}: failed with {type(error).__name__}: {error}")
    return {name: survey(documents, chunks, model) for name, chunks in found.items()}


def survey(documents: Documents, chunks: list[PlacedChunk], model: Options | None = None) -> Survey:
    """`model` is the options of `for_model`, which hold its tokenizer, prompt and window."""
    tokens = [model.length_function(model.prefix + p.text) for p in chunks] if model else []
    past = sum(max(count - model.max_size, 0) for count in tokens) if model else 0
    headings = _Blocks(documents, lambda found: (heading.line for heading in found.headings))
    headless = sum(not (p.path or headings.touched_by(p.places[0])) for p in chunks)
    tiny = sum(len(chunk.content) < TINY_CHARS for chunk in chunks)
    ink = sum(len(ink_of(chunk.text)) for chunk in chunks)
    contents = Counter(ink_of(chunk.content) for chunk in chunks)
    return Survey(
        len(chunks),
        sum(len(chunk.text) for chunk in chunks),
        sum(tokens) if model else None,
        _percent(past, sum(tokens)) if model else None,
        *count_cuts(documents, chunks),
        _percent(headless, len(chunks)),
        _percent(tiny, len(chunks)),
        _percent(sum(_markup_kept(documents, chunk) for chunk in chunks), ink),
        _percent(sum(len(content) * (count - 1) for content, count in contents.items()), ink),
    )


def count_cuts(documents: Documents, chunks: list[PlacedChunk]) -> tuple[int, int]:
    """How many code blocks, and how many tables, lie in more than one chunk."""
    places = [place for chunk in chunks for place in chunk.places]
    return (
        _Blocks(documents, lambda found: found.code).cuts(places),
        _Blocks(documents, lambda found: found.tables).cuts(places),
    )


class _Blocks:
    """The blocks of one kind in all the documents."""

    def __init__(self, documents: Documents, pick: Callable[[Structure], Iterable[Span]]) -> None:
        self._blocks = sorted(
            documents.ink(doc, *span)
            for doc in documents.documents
            for span in pick(documents.structure(doc))
        )
        self._ends = [(doc, end) for doc, _, end in self._blocks]

    def touched_by(self, place: list[Ink]) -> set[int]:
        return {
            index
            for doc, start, end in place
            for index in range(
                bisect_right(self._ends, (doc, start)), bisect_left(self._blocks, (doc, end, 0))
            )
        }

    def cuts(self, places: list[list[Ink]]) -> int:
        holders = Counter(index for place in places for index in self.touched_by(place))
        return sum(count > 1 for count in holders.values())


def _markup_kept(documents: Documents, chunk: PlacedChunk) -> int:
    """How much of its source's markup a chunk holds.

    Parsing the chunk itself would take the second half of a cut code block for markup.
    """
    place, content = chunk.places[0], ink_of(chunk.content)
    marks = [mark for ink in place for mark in documents.markup_in(ink)]
    if len(content) == size(place):
        return size(marks)
    source = ink_of(documents.text_of(place))
    return sum(
        len(mark) * min(max(count - source.count(mark) + content.count(mark), 0), count)
        for mark, count in Counter(ink_of(documents.text_of([mark])) for mark in marks).items()
    )


def _percent(part: int, whole: int) -> float:
    return 100 * part / max(whole, 1)
