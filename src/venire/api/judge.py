"""Run a model as a judge, or export a training set for one."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from venire.api.locations import Location, optional_path
from venire.workspace.errors import storage_errors

if TYPE_CHECKING:
    from collections.abc import Callable

    from venire.judges.judge_result import JudgeResult
    from venire.judges.training import TrainingSet
    from venire.providers.function import JudgeInput


@storage_errors()
def judge(
    target: Location,
    model: str | Callable[[JudgeInput], Any],
    *,
    out: Location | None = None,
    **options: Any,
) -> JudgeResult:
    """Have a model judge the items, probes and triplets of a spec or a release.

    Every reply is cached, so a second call buys only what is missing. `audit` reports on the
    judgments.

    Args:
        target: A spec, its folder, or a release, which is never changed.
        model: `openai/<name>`, `anthropic/<name>`, `gemini/<name>`, `transformers/<Hub id or
            folder>`, `embedding/<Hub id or folder>`, or a plug-in's. Or a function, with a `name`:
            it gets an object with `text`, `images`, `messages` and `fields`, and returns its
            answer, or None for none.
        out: Where the results on a release go. Default: `<release>-judged`, beside it.
        **options: The flags of `venire judge`, with `_` for `-`; docs/judges.md explains them.
            None stands for the default, and a flag that may be repeated takes a name or a list.

            - The run: `dry_run`, `name`, `origin`, `ray`, and `on_plan`, a function that gets the
              result's `plan` before anything is sent.
            - What is judged: `task`, `question`, `split`, `limit`.
            - Conditions: `preset`, `language`, `persona`, `examples`, `prompts`, `template`,
              `blank`, `clean_edits`, `orders`.
            - Decoding: `samples`, `attempts`, `retry_rejected`, `temperature`, `constrain`.
            - Cost: `price` (dollars for a million input and output tokens, like `(0.5, 3)`, or
              `"free"`), `budget_usd`, `thinking_tokens`, `image_tokens`.
            - The model: `base_url`, `requests_per_minute`, `concurrency`, `timeout_seconds`,
              `reasoning`, `token_limit_field`, `extra_body`, `api_version`,
              `revision`, `device`, `tiles`.

    Returns:
        The `plan` with its cost estimate, the `calls` made and `spent_usd`, the `tallies` of usable
        and lost answers by task and condition, `notes`, and the `workspace` that holds the
        judgments. A dry run has only its `plan` and `workspace`.

    Raises:
        InputError: The target or an option is wrong, or a key, price, budget or extra is missing.
        CheckError: The release or a stored file is damaged.
        StoppedError: The service or the budget stopped the run. The answers so far are recorded,
            and the same call resumes it.
    """
    from venire.api.open_target import open_target
    from venire.judges.evaluate import run_judge

    with open_target(Path(target), optional_path(out), images=True) as opened:
        return run_judge(opened, model, options)


@storage_errors()
def inspect_task(target: Location, **options: Any) -> Any:
    """The judging of a spec or a release as a task for Inspect, with the prompts of `judge`.

    Give the log of its run to `audit` as `judgments`. It needs the `inspect` extra.

    Args:
        target: A spec, its folder, or a release, which is never changed.
        **options: Those of `judge` that say what is asked: `task`, `question`, `split`, `limit`,
            `preset`, `language`, `persona`, `examples`, `prompts`, `template`, `blank`,
            `clean_edits`, `orders` and `attempts`.

    Returns:
        An `inspect_ai.Task`.

    Raises:
        InputError: The target or an option is wrong, or the extra is missing.
        CheckError: The release or a stored file is damaged.
    """
    from venire._util.extras import require_extra
    from venire.api.open_target import open_target

    require_extra("inspect", "inspect_ai")
    from venire.judges.inspect_task import as_inspect_task

    with (
        TemporaryDirectory() as scratch,
        open_target(Path(target), Path(scratch), images=True) as opened,
    ):
        return as_inspect_task(opened, options)


@storage_errors()
def export_training(target: Location, folder: Location, **options: Any) -> TrainingSet:
    """Write the triplets of a spec or a release as a GRPO training set.

    A triplet that shares an image or a group with the test split is left out of the other splits.

    Args:
        target: A spec, its folder, or a release, which is never changed.
        folder: Gets one Parquet file for each split, with the images inside. It must hold no
            other files.
        **options: The flags of `venire export-training`; docs/training.md explains them.

            - `trainer`: whose layout to write, `"trl"` (the default) or `"verl"`.
            - `orders`: in how many orders each triplet is shown, 1 (the default), 2 or 6.
            - `prompts`: a YAML file with your own wording.

    Returns:
        The `files` and their `rows`, by split; the ids of the triplets `left_out`; the `trainer`;
        the file with the `reward` functions; and `notes`.

    Raises:
        InputError: The target or an option is wrong, there are no triplets, or the folder holds
            other files or lies in a release.
        CheckError: The release or a stored file is damaged.
    """
    from venire.api.open_target import open_target
    from venire.judges.training import write_training_set

    # A release's images are unpacked only for as long as this takes.
    with (
        TemporaryDirectory() as scratch,
        open_target(Path(target), Path(scratch), images=True) as opened,
    ):
        return write_training_set(opened, Path(folder), options)
