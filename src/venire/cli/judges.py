"""Commands on judges."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import venire
from venire._util.text import join_words, pluralize
from venire.cli.output import Json, Ray, new_app, print_json, say, show_next, show_notes, show_table

if TYPE_CHECKING:
    from venire.judges.judge_result import JudgePlan

app = new_app()
Target = Annotated[
    Path, typer.Argument(metavar="SPEC-or-RELEASE", help="A spec, its folder, or a release.")
]


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, show_default=False)


Prompts = Annotated[Path | None, _option("FILE", "Your own wording, in YAML.")]
Names = list[str] | None


@app.command()
def judge(
    context: typer.Context,
    target: Target,
    model: Annotated[
        str, _option("PROVIDER/NAME", "gemini/NAME, openai/NAME or transformers/HUB-ID-or-FOLDER.")
    ],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the cost.")] = False,
    price: Annotated[
        str | None, _option("IN,OUT", "Dollars for a million input and output tokens, or free.")
    ] = None,
    budget_usd: Annotated[
        float | None, _option("USD", "The most that this workspace may ever spend.")
    ] = None,
    base_url: Annotated[str | None, _option("URL", "An OpenAI-compatible server.")] = None,
    limit: Annotated[int | None, _option("N", "At most N items, N probes and N triplets.")] = None,
    out: Annotated[Path | None, _option("DIR", "Where the results on a release go.")] = None,
    name: Annotated[str | None, _option("NAME", "The judge's name. Default: the model's.")] = None,
    origin: Annotated[str | None, _option("POOL", "The pool of the model's developer.")] = None,
    task: Annotated[Names, _option("NAME", "rating, grounding or ranking. Default: all.")] = None,
    question: Annotated[Names, _option("NAME", "A question, or all.")] = None,
    split: Annotated[str | None, _option("NAME", "Default: test.")] = None,
    language: Annotated[Names, _option("CODE", "A pool's language, or all.")] = None,
    persona: Annotated[Names, _option("NAME", "neutral, basic:POOL, advanced:POOL or all.")] = None,
    examples: Annotated[Names, _option("DESIGN", "none, POOL, POOL:VARIANT or all.")] = None,
    preset: Annotated[str | None, _option("grid", "Every language, persona and design.")] = None,
    prompts: Prompts = None,
    blank: Annotated[bool, typer.Option("--blank", help="Also probe with a blank image.")] = False,
    clean_edits: Annotated[
        bool, typer.Option("--clean-edits", help="Also show the clean trace beside the edits.")
    ] = False,
    orders: Annotated[int | None, _option("2|6", "Orders of each triplet. Default: 2.")] = None,
    samples: Annotated[int | None, _option("N", "Answers to each question. Default: 1.")] = None,
    attempts: Annotated[int | None, _option("N", "Tries for a readable one. Default: 3.")] = None,
    temperature: Annotated[float | None, _option("T", "Default: 0.")] = None,
    constrain: Annotated[
        bool | None, typer.Option(help="Hold a local model to the allowed answers. Default: yes.")
    ] = None,
    thinking_tokens: Annotated[int | None, _option("N", "Allowed beside the answer.")] = None,
    image_tokens: Annotated[int | None, _option("N", "The most an image is billed as.")] = None,
    reasoning: Annotated[str | None, _option("LEVEL", "Reasoning effort, like low.")] = None,
    requests_per_minute: Annotated[float | None, _option("N", "The highest rate.")] = None,
    concurrency: Annotated[int | None, _option("N", "The most calls in flight.")] = None,
    timeout_seconds: Annotated[float | None, _option("N", "The wait for one answer.")] = None,
    api_version: Annotated[str | None, _option("NAME", "Of Gemini, like v1beta.")] = None,
    revision: Annotated[str | None, _option("NAME", "A branch, tag or commit on the Hub.")] = None,
    device: Annotated[str | None, _option("NAME", "Like cuda:1 or cpu.")] = None,
    tiles: Annotated[
        bool | None, typer.Option(help="Whether a local model cuts an image into tiles.")
    ] = None,
    ray: Ray = None,
    json: Json = False,
) -> None:
    """Have a model judge the items, probes and triplets. The cost is shown first.

    --task, --question, --language, --persona and --examples may be repeated.
    """
    own = ("target", "model", "out", "json")
    options = {key: value for key, value in context.params.items() if key not in own}
    judged = venire.judge(
        target, model, out=out, on_plan=_cost_line if json else _show_plan, **options
    )
    if json:
        print_json(judged)
        return
    if dry_run:
        return
    say(f"{pluralize(judged.calls, 'call')} made, {_dollars(judged.spent_usd)}.")
    show_table(
        ["task", "condition", "asked", "usable", "retried", "lost"],
        (
            [one.task, one.condition, f"{one.asked:,}", f"{one.usable:,}", f"{one.retried:,}", lost]
            for one in judged.tallies
            for lost in [", ".join(f"{number:,} {why}" for why, number in one.lost.items())]
        ),
    )
    show_notes(judged.notes)
    typer.echo(f"Judgments and raw replies: {judged.workspace}")
    show_next("audit", target, *(["--out", out] if out else []))


@app.command()
def export_training(
    target: Target,
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    trainer: Annotated[str | None, _option("trl|verl", "Whose layout. Default: trl.")] = None,
    orders: Annotated[int | None, _option("1|2|6", "Orders of each triplet. Default: 1.")] = None,
    prompts: Prompts = None,
    json: Json = False,
) -> None:
    """Write the triplets as a training set for GRPO."""
    written = venire.export_training(
        target, folder, trainer=trainer, orders=orders, prompts=prompts
    )
    if json:
        print_json(written)
        return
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


def _cost_line(plan: "JudgePlan") -> None:
    typer.echo(_cost(plan), err=True)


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
