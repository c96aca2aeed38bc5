"""Selects the tasks, the split and the rows to judge, and collects their requests."""

from dataclasses import dataclass, field, replace

import pandas as pd

from venire._util.errors import InputError, did_you_mean
from venire._util.hashing import fingerprint
from venire.judges.options import JudgeSettings
from venire.judges.prompts import JudgePrompts, load_prompts
from venire.judges.requests import JudgeRequest
from venire.judges.task import JudgeTask, TaskInputs
from venire.judges.template import JudgeTemplate, load_template
from venire.study.content_kind import content_kinds
from venire.study.eval_target import EvalTarget
from venire.study.study import Study
from venire.tables import CONTENT

TEST = "test"


@dataclass
class Selection:
    prompts: JudgePrompts
    template: JudgeTemplate | None
    requests: list[JudgeRequest] = field(default_factory=list)
    judged: dict[str, int] = field(default_factory=dict)  # by table, how many rows
    notes: list[str] = field(default_factory=list)


def select_requests(target: EvalTarget, settings: JudgeSettings, provider: str) -> Selection:
    prompts, template = load_prompts(settings.prompts), load_template(settings.template)
    study, selection = target.study, Selection(prompts, template)
    tasks = [task for kind in content_kinds().values() for task in kind.judge_tasks]
    splits = _split_rows(study, tasks, settings, selection.notes)
    for task in tasks:
        if task not in splits:
            _refuse_options(task, settings)
    for task, split in splits.items():
        rows = shuffle_groups(split, CONTENT[task.table].id, study.spec.seed).iloc[: settings.limit]
        selection.judged[task.table] = len(rows)
        for one in task.requests(
            TaskInputs(target, rows, split, prompts, settings, provider, template)
        ):
            if isinstance(one, str):
                selection.notes.append(one)
            else:
                selection.requests += (_sample(one, n, settings) for n in range(settings.samples))
    return selection


def shuffle_groups(rows: pd.DataFrame, id_column: str, seed: int) -> pd.DataFrame:
    """Shuffle whole groups, stably when groups are added. Any prefix is a random sample."""
    place = rows["group_id"].map(lambda group: fingerprint(seed, "judged", group))
    return rows.loc[rows.assign(place=place).sort_values(["place", id_column]).index]


def _split_rows(
    study: Study, tasks: list[JudgeTask], settings: JudgeSettings, notes: list[str]
) -> dict[JudgeTask, pd.DataFrame]:
    """For each task that runs, the rows of the judged split."""
    by_name = {task.name: task for task in tasks}
    for name in settings.task:
        if name not in by_name:
            raise InputError(f"'task' cannot be {name!r}.", "--task", did_you_mean(name, by_name))
    named = [by_name[name] for name in settings.task]
    for task in named:
        if study.tables[task.table].empty:
            fix = "Remove it. If the spec has some, run `venire build` first."
            raise InputError(f"There are no {task.table} to judge.", f"--task {task.name}", fix)
    tables = {t: study.tables[t.table] for t in tasks if t in named or not named}
    known = sorted({split for rows in tables.values() for split in rows["split"]})
    if not known:
        raise InputError("There is nothing to judge.", fix="Run `venire build` first.")
    split = settings.split or (known[0] if len(known) == 1 else TEST)
    if split not in known:
        raise InputError(f"There is no split '{split}'.", "--split", did_you_mean(split, known))
    found = {task: rows[rows["split"].eq(split)] for task, rows in tables.items() if len(rows)}
    notes += [f"No {task.table} are in the split '{split}'." for task in found if found[task].empty]
    return {task: rows for task, rows in found.items() if len(rows)}


def _refuse_options(unused: JudgeTask, settings: JudgeSettings) -> None:
    for option in unused.options:
        if getattr(settings, option) != JudgeSettings.model_fields[option].default:
            what = f"This option is for {unused.table}, and none are judged."
            raise InputError(what, f"--{option.replace('_', '-')}", "Remove it.")


def _sample(request: JudgeRequest, sample: int, settings: JudgeSettings) -> JudgeRequest:
    choices = request.prompt.choices if settings.constrain else ()
    prompt = replace(request.prompt, sample=sample, choices=choices)
    return replace(request, prompt=prompt)
