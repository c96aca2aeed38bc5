"""What running a judge gives back."""

from dataclasses import dataclass
from pathlib import Path

from venire.inference.chat_client import ChatCost


@dataclass(frozen=True)
class JudgePlan:
    """What a run would ask. `cost` is that of one attempt at each question still open."""

    judge: str
    judged: dict[str, int]  # by table, how many rows
    conditions: tuple[str, ...]
    cost: ChatCost
    calls_at_worst: int  # if every attempt is needed
    usd_at_worst: float
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Tally:
    """How the questions of one task fared under one condition."""

    task: str
    condition: str
    asked: int
    usable: int
    retried: int
    lost: dict[str, int]  # by outcome, such as `refused` or `unreadable`


@dataclass(frozen=True)
class JudgeResult:
    plan: JudgePlan
    workspace: Path  # holds the judgments and the raw replies
    calls: int = 0
    spent_usd: float = 0.0
    tallies: tuple[Tally, ...] = ()  # none after a dry run
    notes: tuple[str, ...] = ()
