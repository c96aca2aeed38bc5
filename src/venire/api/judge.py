"""Run a model as a judge, or export a training set for one."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Unpack

from venire.api.locations import Location, optional_path
from venire.workspace.errors import storage_errors

if TYPE_CHECKING:
    from venire.judges.evaluate import JudgeOptions, JudgeResult
    from venire.judges.training import TrainingOptions, TrainingSet


@storage_errors()
def judge(
    target: Location, model: str, *, out: Location | None = None, **options: Unpack[JudgeOptions]
) -> JudgeResult:
    """Have a model judge the items, probes and triplets of a spec or a release.

    Args:
        target: A spec, its folder, or a release, which is never changed.
        model: Like `gemini/<name>`, `openai/<name>` or `transformers/<Hub id>`.
        out: Where the results on a release go. Default: a folder beside it.
        options: Named like the flags of `venire judge`.
    """
    from venire.api.open_target import open_target
    from venire.judges.evaluate import run_judge

    with open_target(Path(target), optional_path(out), images=True) as subject:
        return run_judge(subject, model, options)


@storage_errors()
def export_training(
    target: Location, folder: Location, **options: Unpack[TrainingOptions]
) -> TrainingSet:
    """Write the triplets of a spec or a release as a GRPO training set."""
    from venire.api.open_target import open_target
    from venire.judges.training import write_training_set

    # A release's images are unpacked only for as long as this takes.
    with (
        TemporaryDirectory() as scratch,
        open_target(Path(target), Path(scratch), images=True) as subject,
    ):
        return write_training_set(subject, Path(folder), options)
