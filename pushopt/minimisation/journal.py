"""Recording a search, so that a log or a copy can bring it back to where it was.

A search is brought back by replay: it is started afresh, and asked and told in the same order as
before. If it asks for other points now, as on another CPU or in another version, a new search goes
on from the best of the recorded evaluations, all of which still count.
"""

import math
import secrets
from collections.abc import Sequence
from typing import Any

import numpy as np

from pushopt.errors import InputError, error_context, quote
from pushopt.minimisation.constraints import violation
from pushopt.minimisation.encoding import Encoding
from pushopt.minimisation.history import Evaluation
from pushopt.minimisation.log import Entry, Log, logged_encoding
from pushopt.minimisation.state import FOREIGN, Candidate, OptimisationState
from pushopt.minimisation.task import Task
from pushopt.minimisation.variables import Choice, Variable
from pushopt.usercode.fingerprints import CHANGED, Parts, unchanged

# A log belongs to the search that has the same of these.
IDENTITY = {"seed": "seed", "box": "box", "variables": "set of variables", "x0": "x0"}
# How near a point must be to one that was asked, as a share of the start box, to be taken for it:
# in a replay, and when a user tells it, perhaps with fewer digits.
SAME_POINT, ROUNDED = 1e-12, 1e-3


class Journal:
    def __init__(self, task: Task, seed: int, entries: Sequence[Entry] = ()) -> None:
        self.task, self.seed = task, seed
        self.log: Log | None = None
        self._logged = logged_encoding(task.encoding)
        # Values that were logged ahead of an evaluation of the same batch that did not finish.
        self.held: dict[Candidate, Entry] = {}
        self.marks: dict[int, Entry] = {}  # The entries that have more than the history holds.
        self._asked, self._budget = 0, 0  # At the last entry.
        self._replay(entries)

    @classmethod
    def open(cls, task: Task, code: Parts | None = None, accept_changes: bool = False) -> "Journal":
        """A new search, or that of the task's log. `code` is the function's fingerprint."""
        seed = secrets.randbits(48) if task.settings.seed is None else task.settings.seed
        if task.settings.log is None:
            return cls(task, seed)
        log = Log(task.settings.log)
        try:
            header, entries = _header(task, seed, code), log.entries
            if log.header and entries:
                # Calls that all failed are worth nothing to a function that has been mended since.
                if all(math.isnan(entry.f) for entry in entries) and _changes(log.header, code):
                    entries, accept_changes = [], True
                header = _continued(log, header, task.settings.seed is None, accept_changes)
            with error_context(log.path):
                journal = cls(task, header["seed"], entries)
            log.set_header(header, keep_entries=bool(entries))
        except BaseException:
            log.close()
            raise
        journal.log, log.entries = log, []
        return journal

    def _replay(self, entries: Sequence[Entry]) -> None:
        task, budget = self.task, self.task.settings.budget
        numbered = [
            entry._replace(n=entry.n if entry.n is not None else n)
            for n, entry in enumerate(entries)
        ]
        entries = sorted(numbered, key=lambda entry: entry.n or 0)
        if budget < max((entry.budget or 0 for entry in entries), default=0):
            entries = entries[:budget]
        self.left_out = len(numbered) - len(entries)
        found = [self._evaluation(entry) for entry in entries]
        first = max((n for n, entry in enumerate(entries) if entry.restart), default=0)
        self.replayed, first_budget = len(entries), entries[first].budget if entries else None
        self.state = OptimisationState(task, self.seed, first_budget or budget, found[:first])
        self.diverged = not all(map(self._follow, entries[first:], found[first:]))
        if self.diverged:
            self.state.proposer.close()
            self.state = OptimisationState(task, self.seed, budget, found)
            self.held, self.marks, self._asked, self._budget = {}, {}, 0, 0
        self.state.plan_for(budget)
        self.state.check_stopping()

    def _evaluation(self, entry: Entry) -> Evaluation:
        with error_context(f"evaluation {(entry.n or 0) + 1}"):
            row = entry.x if isinstance(entry.x, np.ndarray) else self._logged.row(entry.x)
        # The constraints may have been changed. The value is as good as ever.
        return Evaluation(row, entry.f, violation(self.task.margins(row) + entry.constraints))

    def _follow(self, entry: Entry, evaluation: Evaluation) -> bool:
        """Ask and tell as was done for an entry. False if the search asks for other points."""
        state = self.state
        state.plan_for(entry.budget or state.budget)
        if not self.ask_up_to(state.asked + 1 if entry.asked is None else entry.asked):
            return False
        row = evaluation.row
        if entry.foreign:
            candidate = Candidate(row, FOREIGN, self.task.margins(row))
        elif same := state.match(row, ROUNDED if entry.rounded else SAME_POINT, self.held):
            candidate = same
        else:
            return False
        candidate.row, candidate.told = row, entry.constraints
        if entry.n == state.history.count:
            self.record(candidate, entry.f, foreign=entry.foreign, rounded=entry.rounded)
            state.tell(candidate, entry.f)
        else:
            self.held[candidate] = entry
        return True

    def ask_up_to(self, asked: int) -> bool:
        while self.state.asked < asked:
            self.state.ending = ""  # It went on before, whatever today's stopping rules say.
            if self.state.ask() is None:
                return False
        return True

    def record(
        self,
        candidate: Candidate,
        value: float,
        *,
        foreign: bool = False,
        rounded: bool = False,
        n: int | None = None,
    ) -> None:
        """Note an evaluation that is about to be told or, with `n`, will be told as number n."""
        state = self.state
        in_turn = n is None and not foreign and state.asked == self._asked + 1
        is_usual = in_turn and state.budget == self._budget and not (candidate.told or rounded)
        if self.log or not is_usual:
            entry = Entry(
                x=self.log and _as_json(self._logged, candidate.row),
                f=value,
                violation=violation(candidate.margins + candidate.told),
                constraints=candidate.told,
                budget=None if state.budget == self._budget else state.budget,
                n=n,
                asked=None if in_turn else state.asked,
                foreign=foreign,
                rounded=rounded,
                restart=bool(state.earlier and not self._budget),
            )
            if self.log:
                self.log.add(entry)
            if n is None and not is_usual:
                self.marks[state.history.count] = entry
        self._asked, self._budget = state.asked, state.budget

    def entries(self) -> list[Entry]:
        """What replays this search."""
        usual = Entry(None, 0)
        return [
            self.marks.get(n, usual)._replace(x=line[:-2].copy(), f=line[-2])
            for n, line in enumerate(self.state.history.table())
        ]

    def note_code(self, code: Parts) -> None:
        """Leave out of the log's fingerprint whatever the function has changed by running."""
        if self.log and self.log.header:
            steady = unchanged(self.log.header["code"], code)
            self.log.set_header(self.log.header | {"code": steady})

    def close(self) -> None:
        self.state.proposer.close()
        if self.log:
            self.log.close()


def _as_json(encoding: Encoding, row: np.ndarray) -> Any:
    return encoding.argument(row) if encoding.variables else row.tolist()


def _header(task: Task, seed: int, code: Parts | None) -> dict[str, Any]:
    algorithm, encoding = task.algorithm, logged_encoding(task.encoding)
    variables = {name: _kind(each) for name, each in (encoding.variables or {}).items()}
    return {
        "optimiser": algorithm.hash,
        "optimiser_name": algorithm.name,
        "seed": seed,
        "box": [
            [*ends] for ends in zip(encoding.lower.tolist(), encoding.upper.tolist(), strict=True)
        ],
        "variables": variables or None,
        "x0": None if task.x0 is None else _as_json(encoding, task.x0),
        "noisy": task.settings.noisy,
        "code": code,
    }


def _kind(variable: Variable) -> str | list[Any]:
    if isinstance(variable, Choice):
        return list(variable.values)
    return "log " * variable.log + type(variable).__name__.lower()


def _changes(header: dict[str, Any], code: Parts | None) -> list[str]:
    """The parts of the function that are not what they were. Ask and tell has no function."""
    stored = header.get("code")
    if code is None or not isinstance(stored, dict):
        return []
    return [name for name, value in stored.items() if code.get(name) != value]


def _continued(log: Log, header: dict[str, Any], any_seed: bool, accept: bool) -> dict[str, Any]:
    """The header for going on with a log, unless that belongs to another search."""
    stored = log.header or {}
    if any_seed and type(stored.get("seed")) is int:
        header = header | {"seed": stored["seed"]}
    different = [word for key, word in IDENTITY.items() if stored.get(key) != header[key]]
    # An optimiser of the same name may have been improved since. Its evaluations are still good.
    if all(stored.get(key, header[key]) != header[key] for key in ("optimiser", "optimiser_name")):
        different.append("optimiser")
    if different:
        raise InputError(f"{log.path} is the log of a search with another {different[0]}")
    if (changes := _changes(stored, header["code"])) and not accept:
        change = f"{quote(changes[0])} has changed"
        raise InputError(f"{log.path} is the log of another function, as {change}; {CHANGED}")
    keeps_code = isinstance(stored.get("code"), dict) and not changes
    return header | {"code": stored["code"]} if keeps_code else header
