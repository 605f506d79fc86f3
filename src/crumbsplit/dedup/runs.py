"""Which repeats are copies that say nothing new, as against an answer or a step given twice."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby

from crumbsplit.dedup.units import (
    Part,
    Unit,
    ends_in_question,
    fingerprint_of,
    introduces,
    labels_of,
)
from crumbsplit.markdown.patterns import compile_pattern

LONG_RUN_UNITS = 3
LONG_RUN_FLOORS = 4  # a long run's size, as a multiple of `min_chars`

_NUMBER = compile_pattern(r"\d++")


def every_repeat(text: str, parts: list[Part], min_chars: int) -> Iterator[Unit]:
    """Whole repeated sections, and runs of `min_chars`, whatever they stand under or between."""
    seen: set[tuple[str, ...]] = set()
    sections: set[tuple[int, ...]] = set()
    paths: set[tuple[str, ...]] = set()

    def repeats(unit: Unit) -> bool:
        count = len(seen)
        seen.add(fingerprint_of(text, unit.blocks))
        return len(seen) == count

    for part in parts:
        if part.heading and repeats(part.heading) and (part.body or part.section.path in paths):
            yield part.heading
        for is_repeat, grouped in groupby(part.body, repeats):
            run = list(grouped)
            if is_repeat and (part.keys in sections or _size(run) >= min_chars):
                yield from run
        sections.add(part.keys)
        paths.add(part.section.path)


class CopyFinder:
    """A copy right after its original, a repeated whole section, and a long run."""

    def __init__(self, text: str, parts: list[Part], min_chars: int) -> None:
        self.text = text
        self.parts = parts
        self.min_chars = min_chars
        bodies: dict[tuple[str, ...], set[tuple[int, ...]]] = defaultdict(set)
        for part in parts:
            if part.keys:
                bodies[part.section.path].add(part.keys)
        # A title over several bodies is a speaker's name or a field's, and each use of it counts.
        self.roles = {path for path, distinct in bodies.items() if len(distinct) > 1}

    def runs(self) -> Iterator[Unit]:
        """Read the document as stretches that occurred before, each as long as it goes on."""
        units = [unit for part in self.parts for unit in part.units]
        owners = [index for index, part in enumerate(self.parts) for _ in part.units]
        keys = [unit.key for unit in units]
        kept: list[int] = []
        places: dict[int, list[int]] = {  # in `kept`, for each key that repeats
            key: [] for key, count in Counter(keys).items() if count > 1
        }

        def label(index: int) -> str:
            part = self.parts[owners[index]]
            part.labels = part.labels or labels_of(self.text, part.units)
            return part.labels[index - bisect_left(owners, owners[index])]

        at = 0
        while at < len(units):
            if not places.get(keys[at]):  # it is the first of its kind, as most are
                places.get(keys[at], []).append(len(kept))
                kept.append(at)
                at += 1
                continue
            length, place = _match(keys, at, kept, places[keys[at]])
            run = units[at : at + length]
            if length and place + length == len(kept):
                goes = _size(run) >= self.min_chars
            elif length >= LONG_RUN_UNITS and label(at) in ("", label(kept[place])):
                mine, original = owners[at], owners[kept[place]]
                while run and introduces(self.text, run[-1].blocks[-1]):
                    run.pop()
                goes = self._is_long(run) and (mine == original or self._is_copy(mine, original))
            else:
                goes = False
            if goes:
                yield from run
            for index in range(at + len(run) * goes, at + max(length, 1)):
                places[keys[index]].append(len(kept))
                kept.append(index)
            at += max(length, 1)

    def _is_long(self, run: list[Unit]) -> bool:
        count = sum(1 for unit in run if unit.size and not unit.is_heading)
        return count >= LONG_RUN_UNITS and _size(run) >= LONG_RUN_FLOORS * self.min_chars

    def sections(self) -> Iterator[Unit]:
        firsts: dict[tuple[int, tuple[int, ...]], int] = {}
        seen: set[int] = set()
        for index, part in enumerate(self.parts):
            if part.heading:
                first = firsts.setdefault((part.heading.key, part.keys), index)
                if not part.keys or (first < index and self._is_copy(index, first)):
                    yield from (unit for unit in part.units if unit.key in seen)
            seen.update(unit.key for unit in part.units)

    def _is_copy(self, index: int, first: int) -> bool:
        """Whether a section does nothing for its neighbours that the `first` did not."""
        part = self.parts[index]
        if part.section.path in self.roles:
            return False
        before, before_first = self.parts[index - 1], self.parts[max(first - 1, 0)]
        if index - 1 != first and not before.equals(before_first):
            is_next_in_series = _series(before) == _series(before_first) != _series(part)
            if is_next_in_series or before.section.path in self.roles or self._asks(before):
                return False
        if index + 1 < len(self.parts) and index - 1 != first:
            after = self.parts[index + 1]
            if not after.equals(self.parts[first + 1]):
                return not (after.section.path in self.roles or self._asks(part))
        return True

    def _asks(self, part: Part) -> bool:
        return bool(part.units) and ends_in_question(self.text, part.units[-1].blocks[-1])


def _match(keys: list[int], at: int, kept: list[int], places: list[int]) -> tuple[int, int]:
    """The length and place in `kept` of a stretch that repeats from `at`: adjacent, else longest.

    Only the nearest places and the first are tried, which keeps the cost linear.
    """
    best = (0, 0)
    for place in [*places[:-5:-1], *places[:1]]:
        length, most = 1, min(len(kept) - place, len(keys) - at)
        while length < most and keys[kept[place + length]] == keys[at + length]:
            length += 1
        if place + length == len(kept):
            return length, place
        best = max(best, (length, place))
    return best


def _series(part: Part) -> str:
    """What `Sample 1` and `Sample 2` have in common."""
    return _NUMBER.sub("0", part.section.title)


def _size(units: list[Unit]) -> int:
    return sum(unit.size for unit in units)
