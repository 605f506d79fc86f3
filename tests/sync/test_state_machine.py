"""Random histories of edits, renames, deletes, lazy sources and crashes, against a plain dict."""

import random
from contextlib import suppress
from dataclasses import astuple

import pytest

from tests.sync.faults import Fault, failing, small_batches
from tests.sync.rigs import IN_MEMORY, RIGS, page

WORDS = ["ash", "bark", "clay", "dust", "elm", "fern", "gorse", "hay"]
NAMES = [f"{letter}.md" for letter in "abcde"]


class History:
    """`possible` has the texts that each source may have in the store: one, but for a crash."""

    def __init__(self, rig, seed):
        self.rig, self.random = rig, random.Random(seed)
        self.indexes = [rig.index, rig.new_index(concurrency=3, batch_size=1)]
        self.files = {}
        self.possible = {name: {""} for name in NAMES}

    def change_files(self):
        name, other = self.random.sample(NAMES, 2)
        match self.random.choice(["edit", "edit", "rename", "copy", "delete"]):
            case "rename" if other in self.files:
                self.files[name] = self.files.pop(other)
            case "copy" if other in self.files:
                self.files[name] = self.files[other]
            case "delete":
                self.files.pop(name, None)
            case _:
                self.files[name] = page(*self.random.sample(WORDS, self.random.randrange(5)))

    def choose_run(self):
        """A run, and the text that it gives each source that it touches."""
        rig, some = self.rig, self.random.sample(NAMES, 2)
        rig.index = self.random.choice(self.indexes)
        flags = {name: self.random.random() < 0.15 for name in ("rewrite", "reload")}
        flags |= {"force": True, "lazy": self.random.choice([(), self.random.sample(NAMES, 3)])}
        match self.random.choice(["full", "partial", "partial", "remove"]):
            case "full":
                flags["prune"] = True
                return lambda **k: rig.sync(self.files, **flags, **k), self.texts(NAMES)
            case "partial":
                return lambda **k: rig.sync(self.texts(some), **flags, **k), self.texts(some)
            case "remove":
                return lambda **k: rig.index.remove(some, rig.store, **k), dict.fromkeys(some, "")

    def texts(self, names):
        return {name: self.files.get(name, "") for name in names}

    def step(self):
        for _ in range(self.random.randrange(3)):
            self.change_files()
        run, outcome = self.choose_run()
        foreseen, report = run(dry_run=True), None
        self.rig.model.texts.clear()
        self.rig.loaded.clear()
        at = self.random.randrange(60)
        with failing(self.rig, at, every_statement=False), suppress(Fault):
            report = run()
        for name, text in outcome.items():
            self.possible[name] = {text} if report else {text, *self.possible[name]}
        if report:
            assert tuple(self.rig.loaded) == foreseen.to_load
            assert foreseen.to_load or astuple(report) == astuple(foreseen)
            assert len(set(self.rig.model.texts)) == report.texts_embedded
            self.check_store()
        return bool(report)

    def check_store(self):
        held = self.rig.held()
        for name, texts in self.possible.items():
            rows = [row for row in held if row[0] == name]
            self.possible[name] = {text for text in texts if self.rig.fresh({name: text}) == rows}
            assert self.possible[name], f"{name} has rows of none of {texts}"
        assert self.rig.index.sources() == sorted({row[0] for row in held})


@pytest.mark.parametrize("name", RIGS)
def test_a_history(name, open_rig):
    history = History(open_rig(name), seed=name)
    with small_batches():
        outcomes = [history.step() for _ in range(150 if name in IN_MEMORY else 40)]
    assert set(outcomes) == {True, False}
