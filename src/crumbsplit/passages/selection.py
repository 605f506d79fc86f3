"""Choose the hits that fill a budget: fold copies, score, lift neighbours, then join."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from crumbsplit.adapters.inputs import CONTENT_MD5, Input
from crumbsplit.chunker import Chunker
from crumbsplit.errors import CrumbsplitError, OptionError, check_int, check_type
from crumbsplit.packing.citations import Adjacency, read_adjacency
from crumbsplit.passages.hits import (
    PARTIAL,
    SECTION_KEY,
    Candidate,
    Hit,
    LinkFunction,
    Passage,
    fold,
    hit_of,
    join,
    sources_of,
)
from crumbsplit.passages.scoring import Reranker, bm25, relevance, reranked

DEFAULT_BUDGET = 4000
DEFAULT_FLOOR = 0.5

_LIFT = 0.15  # the share of a neighbour's score that a hit gains
_LEAST_PART = 0.1  # of the budget: less room is as good as none
_LEAST_CONTENT = 16  # of a part, beside its context line
_LONGEST_MEASURED = 16  # chunks in a run
_ALONE = Adjacency("", "", 0, 0, "")


Members = tuple[Candidate, ...]  # chosen chunks that adjoin, in document order


@dataclass(eq=False)
class _Run:
    members: Members
    size: int


_NO_RUN = _Run((), 0)


def select_passages(
    question: str,
    hits: Iterable[tuple[str, Mapping[str, Any]]],
    *,
    budget: int = DEFAULT_BUDGET,
    floor: float = DEFAULT_FLOOR,
    reranker: Reranker | None = None,
    length_function: Callable[[str], int] = len,
    link: LinkFunction | None = None,
    source_key: str | None = None,
) -> list[Passage]:
    """The passages that best answer a question within a budget, best first.

    Args:
        hits: Each a text and its metadata, best first. Give about 100.
        budget: A hard limit on the passages' lengths together.
        floor: Hits under this share of the best score are left out. 0 fills the budget.
        reranker: A function from the question and 20 texts to their scores.
        length_function: Measures a passage's text.
        link: Turns a source into the address that a citation starts with.
        source_key: The metadata key that names a hit's source, if it is not a usual one.

    Raises:
        OptionError: There are hits, and not even a part of one fits the budget.
    """
    check_request(question, budget, floor)
    check_functions(link, reranker)
    candidates = rank(question, checked_hits(hits, source_key), reranker)
    return choose(question, candidates, budget, floor, lambda one: length_function(one.text), link)


def check_request(question: str, budget: int, floor: float) -> None:
    check_type("question", question, str)
    check_int("budget", budget, least=1)
    if not (isinstance(floor, int | float) and 0 <= floor <= 1):
        raise OptionError(f"floor must be a number from 0 to 1, not {floor!r}.")


def check_functions(link: object, reranker: object) -> None:
    if not (link is None or callable(link)):
        raise TypeError(
            "link must be a function of a source, as in 'https://example.org/{}'.format."
        )
    if not (reranker is None or callable(reranker)):
        raise TypeError("reranker must be a function from a question and texts to their scores.")


def checked_hits(hits: Iterable[object], source_key: str | None) -> list[Hit]:
    checked = []
    for at, hit in enumerate(hits):
        match hit:
            case (str(text), Mapping() as metadata):
                checked.append(hit_of(text, Hit(text, metadata), source_key))
            case _:
                raise TypeError(f"hits[{at}] must be a pair of a str and a dict of metadata.")
    return checked


def choose(
    question: str,
    candidates: list[list[Candidate]],
    budget: int,
    floor: float,
    size_of: Callable[[Passage], int],
    link: LinkFunction | None,
) -> list[Passage]:
    """`size_of` gets a whole passage, since LlamaIndex shows the model its metadata too."""
    least = floor * candidates[0][0].score if candidates else 0
    # An image has no words to score with.
    good = [copies for copies in candidates if copies[0].score >= least or not copies[0].hit.text]
    if not good:
        return []
    # Measuring a long run at each step would take quadratic time, so it is tried without first.
    for longest_measured in (_LONGEST_MEASURED, len(good)):
        runs = _fill(question, good, budget, lambda run: size_of(join(run, link)), longest_measured)
        if not runs and len(good) < len(candidates):
            return choose(question, candidates, budget, 0, size_of, link)
        if not runs:
            shortest = min(size_of(join(copies[:1], link)) for copies in good)
            raise OptionError(
                f"No hit fits the budget of {budget:,}: the shortest takes {shortest:,}. "
                f"Raise budget, or split into smaller chunks."
            )
        passages = [join(run, link) for run in runs]
        if max(map(len, runs)) <= longest_measured or sum(map(size_of, passages)) <= budget:
            break
    return sorted(passages, key=lambda passage: (-passage.score, passage.best))


def _fill(
    question: str,
    candidates: list[list[Candidate]],
    budget: int,
    size_of: Callable[[Members], int],
    longest_measured: int,
) -> list[Members]:
    """A longer run gets a high estimate of its size, and is measured when room runs short."""
    runs: dict[int, _Run] = {}  # by the rank of the first member
    ending_at: dict[str, _Run] = {}  # by the key of the last member
    starting_after: dict[str, _Run] = {}  # by the key that the first member follows
    shown: set[str | None] = set()

    def neighbours(copy: Candidate) -> tuple[_Run, _Run]:
        key, follows = copy.adjacency.key, copy.adjacency.follows
        return ending_at.get(follows, _NO_RUN), starting_after.get(key, _NO_RUN)

    room, estimated = budget, set[_Run]()
    for copies in candidates:
        # Keeping to a source that is shown already lets a later chunk bridge the gap to it.
        copy = min(copies, key=lambda c: (neighbours(c).count(_NO_RUN), c.hit.source not in shown))
        before, after = neighbours(copy)
        members = (*before.members, copy, *after.members)
        is_estimate = len(members) > longest_measured
        growth = 2 * size_of((copy,)) if is_estimate else 0
        if not is_estimate or growth > room:
            # Lengths in tokens do not add up across a join, so the joined text is measured.
            is_estimate, growth = False, size_of(members) - before.size - after.size
        if growth > room and estimated:
            while estimated:
                run = estimated.pop()
                size = size_of(run.members)
                room, run.size = room + run.size - size, size
            growth = size_of(members) - before.size - after.size
        # A hit that no budget of this size could hold gives its best part.
        if growth > room >= budget * _LEAST_PART and size_of((copy,)) > budget:
            copy, before, after = _best_part(question, copy, room, size_of), _NO_RUN, _NO_RUN
            members, growth = (copy,), size_of((copy,))
        if growth > room:
            continue
        run = _Run(members, before.size + growth + after.size)
        estimated -= {before, after}
        if is_estimate:
            estimated.add(run)
        room -= growth
        shown.add(copy.hit.source)
        ending_at.pop(copy.adjacency.follows, None)
        if starting_after.pop(copy.adjacency.key, None):
            del runs[after.members[0].rank]
        runs[members[0].rank] = run
        if key := members[-1].adjacency.key:
            ending_at[key] = run
        if follows := members[0].adjacency.follows:
            starting_after[follows] = run
    return [run.members for run in runs.values()]


def _best_part(
    question: str, whole: Candidate, room: int, size_of: Callable[[Members], int]
) -> Candidate:
    """The hit is split again, so that a part of a table has its header, and code its fence."""
    text, start = whole.hit.text, context_length(whole.hit)
    metadata = {k: v for k, v in whole.hit.metadata.items() if k != CONTENT_MD5} | {PARTIAL: 1}

    def part(content: str) -> Candidate:
        hit = Hit(text[:start] + content, metadata, whole.hit.source)
        return whole._replace(hit=hit, adjacency=_ALONE)

    if room - size_of((part(""),)) < _LEAST_CONTENT:
        return whole
    with suppress(CrumbsplitError):  # as for text that is nested past our limit
        chunker = Chunker(
            max_size=room,
            target_size=room,
            length_function=lambda content: size_of((part(content),)),
            oversized="split",
            context=False,
            keep_comments=True,
            dedup="off",
            section_dedup="off",
        )
        chunks = chunker.split(text[start:], source=whole.hit.source).chunks
        if pieces := [chunk.text for chunk in chunks]:
            scores = bm25(question, pieces)[0]
            return part(pieces[scores.index(max(scores))])
    return whole


def context_length(hit: Hit) -> int:
    """How much of a hit's text is the context line that we put there."""
    chunk = Input(hit.text, hit.metadata)
    return chunk.own_context()[1] if chunk.is_our_chunk else 0


def _adjacencies(hits: Sequence[Hit]) -> list[Adjacency]:
    """Without a context line, a section's text would read as part of the section before it."""
    places = [hit.adjacency or read_adjacency(hit.text, hit.metadata) or _ALONE for hit in hits]
    sections = {p.key: h.metadata.get(SECTION_KEY) for p, h in zip(places, hits, strict=True)}
    for at, (place, hit) in enumerate(zip(places, hits, strict=True)):
        own = hit.metadata.get(SECTION_KEY)
        if place.follows and sections.get(place.follows, own) != own and not context_length(hit):
            places[at] = place._replace(follows="")
    return places


def rank(
    question: str, hits: Sequence[Hit], reranker: Reranker | None, given: Sequence[float] = ()
) -> list[list[Candidate]]:
    """The copies of each distinct chunk, best first. `given` are the hits' scores, if known."""
    if not (groups := fold(hits)):
        return []
    texts = [hits[ranks[0]].text for ranks in groups]
    scores = [given[ranks[0]] for ranks in groups] if given else relevance(question, texts)
    scores = reranked(question, texts, scores, reranker) if reranker else scores
    places = _adjacencies(hits)
    # In a store with several versions, several chunks may follow one. The best of them counts.
    score_at: dict[str, float] = {}
    score_after: dict[str, float] = {}
    for ranks, score in zip(groups, scores, strict=True):
        for key, follows, *_ in (places[at] for at in ranks):
            score_at[key] = score
            score_after[follows] = max(score, score_after.get(follows, 0))
    score_at[""] = score_after[""] = 0
    candidates = []
    for ranks, score in zip(groups, scores, strict=True):
        before = max(score_at.get(places[at].follows, 0) for at in ranks)
        after = max(score_after.get(places[at].key, 0) for at in ranks)
        lifted, sources = score + _LIFT * (before + after), sources_of(hits, ranks)
        candidates.append([Candidate(r, hits[r], places[r], lifted, sources) for r in ranks])
    return sorted(candidates, key=lambda copies: -copies[0].score)
