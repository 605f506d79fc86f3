"""Choose the hits that fill a budget: fold copies, score, lift neighbours, then join."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from crumbsplit.errors import OptionError, check_int, check_type
from crumbsplit.packing.citations import Adjacency, read_adjacency
from crumbsplit.passages.hits import Candidate, Hit, Link, Passage, fold, hit_of, join, sources_of
from crumbsplit.passages.scoring import relevance

DEFAULT_BUDGET = 4000
DEFAULT_CANDIDATES = 100

_LIFT = 0.15  # the share of a neighbour's score that a hit gains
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
    length_function: Callable[[str], int] = len,
    link: Link | None = None,
    source_key: str | None = None,
) -> list[Passage]:
    """The passages that best answer a question within a budget, best first.

    Args:
        hits: Each a text and its metadata, best first. Give about 100.
        budget: A hard limit on the passages' lengths together.
        length_function: Measures a passage's text.
        link: Turns a source into the address that a citation starts with.
        source_key: The metadata key that names a hit's source, if it is not a usual one.

    Raises:
        OptionError: There are hits, and none fits the budget.
    """
    check_type("question", question, str)
    check_int("budget", budget, least=1)
    if not (link is None or callable(link)):
        raise TypeError(
            "link must be a function of a source, as in 'https://example.org/{}'.format."
        )
    checked = []
    for rank, hit in enumerate(hits):
        match hit:
            case (str(text), Mapping() as metadata):
                checked.append(hit_of(text, Hit(text, metadata), source_key))
            case _:
                raise TypeError(f"hits[{rank}] must be a pair of a str and a dict of metadata.")
    return choose(question, checked, budget, lambda passage: length_function(passage.text), link)


def choose(
    question: str,
    hits: Sequence[Hit],
    budget: int,
    size_of: Callable[[Passage], int],
    link: Link | None,
) -> list[Passage]:
    """`size_of` gets a whole passage, since LlamaIndex shows the model its metadata too."""
    if not hits:
        return []
    candidates = _candidates(question, hits)
    # Measuring a long run at each step would take quadratic time, so it is tried without first.
    for longest_measured in (_LONGEST_MEASURED, len(hits)):
        runs = _fill(candidates, budget, lambda run: size_of(join(run, link)), longest_measured)
        passages = [join(run, link) for run in runs]
        if max(map(len, runs)) <= longest_measured or sum(map(size_of, passages)) <= budget:
            break
    return sorted(passages, key=lambda passage: (-passage.score, passage.best))


def _fill(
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
    refused = []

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
        if growth > room:
            refused.append(growth)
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
    if not runs:
        raise OptionError(
            f"No hit fits the budget of {budget:,}: the shortest takes {min(refused):,}. "
            f"Raise budget, or split into smaller chunks."
        )
    return [run.members for run in runs.values()]


def _candidates(question: str, hits: Sequence[Hit]) -> list[list[Candidate]]:
    """The copies of each distinct chunk, with the best chunk first."""
    groups = fold(hits)
    scores = relevance(question, [hits[ranks[0]].text for ranks in groups])
    places = [read_adjacency(hit.text, hit.metadata) or _ALONE for hit in hits]
    # In a store with several versions, several chunks may follow one. The best of them counts.
    score_at: dict[str, float] = {}
    score_after: dict[str, float] = {}
    for ranks, score in zip(groups, scores, strict=True):
        for key, follows, *_ in (places[rank] for rank in ranks):
            score_at[key] = score
            score_after[follows] = max(score, score_after.get(follows, 0))
    score_at[""] = score_after[""] = 0
    candidates = []
    for ranks, score in zip(groups, scores, strict=True):
        before = max(score_at.get(places[rank].follows, 0) for rank in ranks)
        after = max(score_after.get(places[rank].key, 0) for rank in ranks)
        lifted, sources = score + _LIFT * (before + after), sources_of(hits, ranks)
        candidates.append([Candidate(r, hits[r], places[r], lifted, sources) for r in ranks])
    return sorted(candidates, key=lambda copies: -copies[0].score)
