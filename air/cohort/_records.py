"""Scans, scores and their pairs, and the ledger of all that is left out on the way."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from air.cohort.tables import Table, read_table

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


class Why(NamedTuple):
    cause: str  # a fixed phrase, for counting
    reason: str  # a sentence about this scan or row


@dataclass(eq=False)
class Scan:
    id: str
    path: str
    person: str = ""
    session: str = ""
    day: int | None = None  # a date's ordinal, or a count of days from the person's entry
    rank: tuple[Any, ...] = ()  # among the scans of one visit, the lowest is used
    number: tuple[int, ...] = ()  # breaks ties: series and image, or run
    problem: Why | None = None
    facts: dict[str, Any] = field(default_factory=dict)  # further columns of the cohort table
    rows: dict[Table, int] = field(default_factory=dict)  # where tables besides the scores describe it


@dataclass(eq=False)
class Score:
    id: str
    index: int
    place: str
    value: float
    problem: Why | None = None
    person: str = ""
    session: str = ""
    day: int | None = None


@dataclass(frozen=True)
class Scores:
    """Every row of the score table."""

    table: Table
    outcome: str
    range: tuple[float, float] | None
    rows: list[Score]


@dataclass(eq=False)
class Match:
    scan: Scan
    claims: Sequence[Score]  # the rows with an equal claim to the scan, which must agree

    @property
    def score(self) -> Score:
        return self.claims[0]


class Ledger:
    """What was read, what was left out and why, and what the user should know was assumed."""

    def __init__(self) -> None:
        self.scans: list[tuple[Scan, Why]] = []
        self.scores: dict[Score, Why] = {}
        self.notes: list[str] = []
        self.tables: list[str] = []

    def read(self, path: str | Path, landmarks: Sequence[str], sheet: str | None = None) -> Table:
        table = read_table(path, landmarks, sheet)
        self.tables.append(str(Path(path).expanduser()))
        return table

    def drop(self, scan: Scan, cause: str, reason: str) -> None:
        self.scans.append((scan, Why(cause, reason)))

    def drop_other_scores(
        self, scores: Scores, kept: Sequence[Match], no_scan: Callable[[Score], str]
    ) -> None:
        """Account for each row that is neither used nor left out already."""
        used = {match.score for match in kept}
        twins = {twin: match.score for match in kept for twin in match.claims[1:]}
        for score in scores.rows:
            if score in used:
                self.scores.pop(score, None)  # it may also have fitted a scan that was left out
            elif score in twins:
                self.scores[score] = Why("duplicate row", f"It repeats {twins[score].place}.")
            elif score not in self.scores:
                self.scores[score] = score.problem or Why("no scan", no_scan(score))


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)
