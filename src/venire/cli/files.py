"""Commands that work on a user's own files, with no spec."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

import venire
from venire.cli.options import Json, new_app, with_flags
from venire.cli.output import exit_if_json, print_json, say, show_notes, show_set_aside, show_table
from venire.readers.options import AnalysisOptions, FileOptions

if TYPE_CHECKING:
    from venire.validation.agreement.pools import Agreement
    from venire.validation.agreement.question_agreement import QuestionAgreement
    from venire.validation.stats.estimates import Comparison

app = new_app()
Seed = Annotated[int, Option(metavar="N", min=0, help="For resampling and simulation.")]
Files = Annotated[
    list[str],
    Argument(
        metavar="FILE...",
        help="CSV, TSV, Excel, JSON Lines, Parquet or Label Studio exports. Write POOL=FILE to "
        "put a whole file in a pool.",
    ),
]
LISTED = 10  # items and raters


@app.command()
@with_flags(FileOptions, AnalysisOptions)
def agree(
    files: Files,
    *,
    scale: Annotated[
        tuple[float, float] | None,
        Option(metavar="LOW HIGH", help="The answers on offer. Default: those given."),
    ] = None,
    details: Annotated[
        bool, Option("--details", help="Show contested items and each rater's effect.")
    ] = False,
    report: Annotated[Path | None, Option(metavar="FILE", help="Write an HTML report.")] = None,
    seed: Seed = 0,
    json: Json = False,
    **options: Any,
) -> None:
    """Do the raters in a file agree, and do its pools differ?"""
    from venire.cards.phrases import TWO_INTERVALS

    found = venire.agree(files, scale=scale, report=report, seed=seed, **options)
    if json:
        print_json(found.as_dict(details))
        return
    typer.echo(f"{found.read}\n")
    for name, question in found.questions.items():
        say(f"{name} ({question.overall.level})", bold=True)
        _show_agreement(question.overall)
        _show_facets(question)
        if details:
            _show_details(question)
        say()
    show_set_aside(found.set_aside)
    show_notes(found.notes)
    say(f"Alpha is for single raters, consensus for the pool's mean. {TWO_INTERVALS}")
    typer.echo(
        f"Report: {found.report}"
        if found.report
        else "For plots, contested items and each rater's effect, add: --report report.html"
    )


def _show_agreement(found: "Agreement") -> None:
    from venire.cards import phrases

    rows = []
    for name, own in found.pools.items():
        shares = (_number(estimate.value, ".3f") for estimate in (own.agreement, own.ac))
        counts = (_number(count, ",") for count in (own.items, own.raters, own.ratings))
        others = phrases.new_raters_interval(own.alpha) or "-"
        rows.append([name, own.alpha, others, own.consensus, *shares, *counts])
    header = ["pool", "alpha", "for new raters", "consensus", "raw", "Gwet's AC"]
    show_table([*header, "items", "raters", "ratings"], rows)
    say()
    if found.between:
        header = ["pools", "order", "r", "corrected r", "for new raters", "p", "level", "shift"]
        show_table(header, map(_comparison_row, found.between))
        say()
    say(phrases.verdict_in_words(found), indent=2, bold=True)
    for remark in phrases.remarks(found):
        say(f"- {remark}", indent=2)


def _comparison_row(two: "Comparison") -> list[object]:
    from venire.cards.phrases import new_raters_interval

    r = _number(two.r.value, ".3f"), two.r_corrected, new_raters_interval(two.r_corrected) or "-"
    return [" vs ".join(two.pools), two.order, *r, _number(two.p, ".2g"), two.level, two.shift]


def _show_facets(question: "QuestionAgreement") -> None:
    header = [f"alpha, {pool}" for pool in question.overall.pools]
    header += [f"{' vs '.join(two.pools)} (order, level)" for two in question.overall.between]
    for facet, parts in question.by.items():
        rows, reasons = [], dict[str, str]()
        for label, part in parts.items():
            alphas = [own.alpha for own in part.pools.values()]
            rows.append([label, *alphas, *(f"{t.order}, {t.level}" for t in part.between)])
            reasons |= {alpha.reason: label for alpha in alphas if alpha.reason}
        say()
        show_table([facet, *header], rows)
        for reason, label in reasons.items():
            say(f"- Alpha, as in {label}: {reason}", indent=2)


def _show_details(question: "QuestionAgreement") -> None:
    from venire.cards.phrases import STANDINGS

    items, raters = question.items, question.raters.head(LISTED)
    counts = items["standing"].value_counts().items()
    say()
    say("Items: " + ", ".join(f"{n:,} {STANDINGS[str(kind)]}" for kind, n in counts), indent=2)
    contested = items[items["standing"].eq("contested")].head(LISTED).drop(columns="standing")
    if len(contested):
        show_table(["most contested", *contested.columns[1:]], contested.round(2).to_numpy())
    if len(raters):
        rows = []
        for one in raters.to_dict("records"):
            effects = _number(one["effect"], "+.3f"), _number(one["r_with_others"], ".2f")
            rows.append([one["rater"], one["pool"], one["ratings"], *effects])
        say()
        show_table(["rater", "pool", "ratings", "effect on alpha", "r with others"], rows)


def _number(value: float | None, form: str) -> str:
    return "-" if value is None or value != value else format(value, form)


@app.command()
def match(
    first: Annotated[Path, Argument(metavar="IMAGE")],
    second: Annotated[Path, Argument(metavar="IMAGE")],
    subject: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="Twice: what each image should show.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="embedding/HUB-ID", help="Checks the subjects. Default: SigLIP."),
    ] = None,
    json: Json = False,
) -> None:
    """Do two images share their composition, and still differ?"""
    found = venire.match(first, second, subjects=subject or (), model=model)
    scores, rows = {}, []
    for name, check in vars(found).items():
        scores[name] = {"score": check.score, "pass": check.passed, "threshold": check.threshold}
        result = "pass" if check.passed else "fail"
        rows.append([name, result, f"{check.score:.3f}", f"{check.threshold:g}"])
    exit_if_json(json, scores, 0 if found.passed else 1)
    show_table(["check", "result", "score", "needs"], rows)
    if not found.passed:
        say(f"Not a matched pair: {'; '.join(found.failures)}.")
        raise typer.Exit(1)
    say("A matched pair.")
