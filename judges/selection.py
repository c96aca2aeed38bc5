"""From the options to the questions that a judge is asked."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import pandas as pd

from venire._util.errors import InputError, did_you_mean
from venire._util.hashing import fingerprint
from venire.judges.conditions import conditions_of, persona_notes
from venire.judges.grounding import grounding_requests
from venire.judges.options import Settings, TaskName
from venire.judges.prompts import JudgePrompts
from venire.judges.ranking import ranking_requests
from venire.judges.rating import rating_requests
from venire.judges.requests import JudgeRequest
from venire.study.eval_target import EvalTarget
from venire.tables import CONTENT, TableName

TEST = "test"

_TABLES: dict[TaskName, TableName] = {
    "rating": "items",
    "grounding": "probes",
    "ranking": "triplets",
}
_FLAGS: dict[TaskName, tuple[str, ...]] = {
    "rating": ("question", "language", "persona", "examples"),
    "grounding": ("blank", "clean_edits"),
    "ranking": ("orders",),
}


@dataclass
class Selection:
    cells: list[JudgeRequest] = field(default_factory=list)
    judged: dict[str, int] = field(default_factory=dict)  # by table, how many rows
    notes: list[str] = field(default_factory=list)


def select_requests(subject: EvalTarget, prompts: JudgePrompts, settings: Settings) -> Selection:
    study, scope = subject.study, Selection()
    for task, split in _splits(subject, settings, scope.notes).items():
        name = _TABLES[task]
        rows = shuffled(split, CONTENT[name].id, study.spec.seed).iloc[: settings.limit]
        scope.judged[name] = len(rows)
        cells: Iterable[JudgeRequest]
        if task == "rating":
            conditions = conditions_of(study, settings)
            cells = rating_requests(study, rows, split, conditions, prompts, settings)
            scope.notes += persona_notes(study, conditions, prompts)
            if study.simulated and any(condition.examples for condition in conditions):
                scope.notes.append("The examples carry simulated ratings.")
        elif task == "grounding":
            cells = grounding_requests(rows, subject.workspace, prompts, settings)
        else:
            cells = ranking_requests(rows, study.spec.seed, prompts, settings)
        scope.cells += (_sample(c, n, settings) for c in cells for n in range(settings.samples))
    return scope


def shuffled(rows: pd.DataFrame, id_column: str, seed: int) -> pd.DataFrame:
    """Group by group, in an order that new groups do not upset. Any start is a fair sample."""
    place = rows["group_id"].map(lambda group: fingerprint(seed, "judged", group))
    return rows.loc[rows.assign(place=place).sort_values(["place", id_column]).index]


def _splits(
    subject: EvalTarget, settings: Settings, notes: list[str]
) -> dict[TaskName, pd.DataFrame]:
    """By task, the rows of the judged split."""
    tables = {task: subject.study.tables[name] for task, name in _TABLES.items()}
    for task in settings.task:
        if tables[task].empty:
            fix = "Remove it. If the spec has some, run `venire build` first."
            raise InputError(f"There are no {_TABLES[task]} to judge.", f"--task {task}", fix)
    tables = {t: rows for t, rows in tables.items() if len(rows) and t in (settings.task or tables)}
    if not tables:
        raise InputError("There is nothing to judge.", fix="Run `venire build` first.")
    known = sorted({split for rows in tables.values() for split in rows["split"]})
    split = settings.split or (known[0] if len(known) == 1 else TEST)
    if split not in known:
        raise InputError(f"There is no split '{split}'.", "--split", did_you_mean(split, known))
    found = {task: rows[rows["split"].eq(split)] for task, rows in tables.items()}
    notes += [f"No {_TABLES[t]} are in the split '{split}'." for t in found if found[t].empty]
    found = {task: rows for task, rows in found.items() if len(rows)}
    for task in _FLAGS.keys() - found.keys():
        for flag in _FLAGS[task]:
            if getattr(settings, flag) != Settings.model_fields[flag].default:
                what = f"This option is for {_TABLES[task]}, and none are judged."
                raise InputError(what, f"--{flag.replace('_', '-')}", "Remove it.")
    return found


def _sample(cell: JudgeRequest, sample: int, settings: Settings) -> JudgeRequest:
    choices = cell.request.choices if settings.constrain else ()
    temperature = settings.temperature
    request = replace(cell.request, sample=sample, temperature=temperature, choices=choices)
    return replace(cell, request=request)
