"""The plan and the result of running a judge."""

from dataclasses import dataclass
from pathlib import Path

from venire._util.display import displayed
from venire.inference.cost import Cost


@dataclass(frozen=True)
class JudgePlan:
    """What a run would ask, and its cost. One attempt is expected for each open question."""

    judge: str
    judged: dict[str, int]  # by table, how many rows
    conditions: tuple[str, ...]
    cost: Cost
    calls_at_worst: int  # this and the next repeat those of `cost`
    usd_at_worst: float
    notes: tuple[str, ...]
    example: str = ""  # of a dry run: the first request, as the model would get it


@dataclass(frozen=True)
class Tally:
    """The outcomes of the questions of one task under one condition, counted."""

    task: str
    condition: str
    asked: int
    usable: int
    retried: int
    lost: dict[str, int]  # by outcome, such as `refused` or `unreadable`


@displayed
@dataclass(frozen=True)
class JudgeResult:
    """A judge run's plan, the calls that it made, and their outcomes."""

    plan: JudgePlan
    workspace: Path  # holds the judgments and the raw replies
    calls: int = 0
    spent_usd: float = 0.0
    tallies: tuple[Tally, ...] = ()  # none after a dry run
    notes: tuple[str, ...] = ()
