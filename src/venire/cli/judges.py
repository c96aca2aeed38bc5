"""The commands `judge` and `export-training`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import venire
from venire._util.text import join_words, pluralize
from venire.cli.options import Json, Ray, new_app, with_flags
from venire.cli.output import exit_if_json, say, show_next, show_notes, show_table
from venire.judges.flags import JudgeFlags, ModelFlags, TrainingFlags

if TYPE_CHECKING:
    from venire.judges.judge_result import JudgePlan

app = new_app()
Target = Annotated[
    Path, typer.Argument(metavar="SPEC-or-RELEASE", help="A spec, its folder, or a release.")
]
ModelName = Annotated[
    str,
    typer.Option(
        metavar="PROVIDER/NAME",
        help="openai/NAME, anthropic/NAME, gemini/NAME, transformers/HUB-ID or embedding/HUB-ID.",
    ),
]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="Where the results on a release go.")]


@app.command()
@with_flags(JudgeFlags, ModelFlags)
def judge(
    target: Target,
    model: ModelName,
    *,
    ray: Ray = None,
    out: Out = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Have a model judge the items, probes and triplets. The cost is shown first.

    --task, --question, --language, --persona and --examples may be repeated.
    """
    on_plan = (lambda plan: typer.echo(_cost(plan), err=True)) if json else _show_plan
    result = venire.judge(target, model, out=out, on_plan=on_plan, ray=ray, **options)
    exit_if_json(json, result)
    if options["dry_run"]:
        typer.echo(f"\nThe first request:\n{result.plan.example}")
        return
    say(f"{pluralize(result.calls, 'call')} made, {_dollars(result.spent_usd)}.")
    rows = []
    for one in result.tallies:
        counts = (f"{number:,}" for number in (one.asked, one.usable, one.retried))
        lost = ", ".join(f"{number:,} {why}" for why, number in one.lost.items())
        rows.append([one.task, one.condition, *counts, lost])
    show_table(["task", "condition", "asked", "usable", "retried", "lost"], rows)
    show_notes(result.notes)
    typer.echo(f"Judgments and raw replies: {result.workspace}")
    show_next("audit", target, *(["--out", out] if out else []))


@app.command()
@with_flags(TrainingFlags)
def export_training(
    target: Target,
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    *,
    json: Json = False,
    **options: Any,
) -> None:
    """Write the triplets as a training set for GRPO."""
    written = venire.export_training(target, folder, **options)
    exit_if_json(json, written)
    for split, path in written.files.items():
        typer.echo(f"Wrote {path}: {pluralize(written.rows[split], 'prompt')}.")
    show_notes(written.notes)
    if written.trainer == "verl":
        typer.echo(f"Reward: compute_score in {written.reward}")
    else:
        typer.echo("Reward: from venire.judges.rewards import trl_reward")


def _show_plan(plan: "JudgePlan") -> None:
    what = join_words([pluralize(number, table[:-1]) for table, number in plan.judged.items()])
    say(f"{plan.judge} judges {what} under {pluralize(len(plan.conditions), 'condition')}.")
    say(_cost(plan))
    show_notes(plan.notes)


def _cost(plan: "JudgePlan") -> str:
    cost = plan.cost
    calls = f"{pluralize(cost.calls, 'call')} to make, {cost.cached:,} cached."
    if not plan.usd_at_worst:
        return f"{calls} They cost nothing." if cost.calls else calls
    budget = "no budget" if cost.budget_usd is None else f"a budget of {_dollars(cost.budget_usd)}"
    return (
        f"{calls} About {_dollars(cost.usd)}; at worst {_dollars(plan.usd_at_worst)}, for "
        f"{pluralize(plan.calls_at_worst, 'call')} of the greatest length. This workspace has "
        f"spent {_dollars(cost.spent_usd)}, and has {budget}."
    )


def _dollars(usd: float) -> str:
    return f"${usd:,.4f}" if 0 < usd < 0.01 else f"${usd:,.2f}"
