"""The extension point for what a judge can be asked: one `JudgeTask` for each `--task`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from venire.judges.options import JudgeSettings
from venire.judges.prompts import JudgePrompts
from venire.judges.requests import JudgeRequest
from venire.judges.template import JudgeTemplate
from venire.specs.spec import Spec
from venire.study.eval_target import EvalTarget
from venire.tables import TableName

StoredRow = Mapping[Any, Any]
Reread = Callable[[Spec, StoredRow, StoredRow], float | None]


@dataclass(frozen=True)
class TaskInputs:
    """What a task makes its requests from."""

    target: EvalTarget  # the study or release, with the workspace that holds its images
    rows: pd.DataFrame  # to judge: never empty, shuffled and cut to `--limit`
    whole_split: pd.DataFrame  # few-shot examples must not overlap with it
    prompts: JudgePrompts  # the templates, with the user's replacements
    settings: JudgeSettings
    provider: str = ""  # of the model
    template: JudgeTemplate | None = None


@dataclass(frozen=True)
class JudgeTask:
    """One kind of question that a judge is asked about the rows of a content table.

    Choosing the rows, sampling, constrained decoding, retries, caching and recording are the same
    for every task, and are done for it.

    Attributes:
        name: What `--task` calls it.
        table: The content table that it reads. Without `--task`, it runs if that has rows.
        options: The fields of `JudgeSettings` that apply to this task alone. Setting one in a run
            without the task is an error.
        requests: Takes the `TaskInputs`, and yields each `JudgeRequest`, and as a string each note
            to show with the plan. It should go row by row, so that a run that stops has whole
            rows. It calls no model, and raises `InputError` if the options do not fit the study.
        rereads: By the `task` of its rows, how `verify` gets a value from a stored reply again: a
            function of the spec, the content's row and the judgment's. Without one, `verify` says
            that it left those judgments unchecked.
    """

    name: str
    table: TableName
    options: tuple[str, ...]
    requests: Callable[[TaskInputs], Iterable[JudgeRequest | str]]
    rereads: Mapping[str, Reread] = field(default_factory=dict, hash=False)
