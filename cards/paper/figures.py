"""The paper's plots, one column wide."""

import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from venire.cards.paper.latex import escape
from venire.study.study import Study
from venire.validation.agreement.question_agreement import question_agreements
from venire.validation.audits.audit import Audit
from venire.validation.stats.estimates import Estimate

WIDTH = 3.25  # inches
_MOST_SCATTERS, _MOST_LINES, _MOST_CHARACTERS = 3, 40, 28
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "text.parse_math": False,  # a name with two dollar signs stays text
    "pdf.fonttype": 42,
    "svg.hashsalt": "venire",
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_BARS = r"Bars are 95\% confidence intervals over items."


@dataclass(frozen=True)
class Plot:
    """`caption` is LaTeX, and `files` are by suffix."""

    name: str
    caption: str
    files: dict[str, bytes]


def paper_plots(study: Study, audit: Audit | None) -> list[Plot]:
    with mpl.rc_context(_STYLE):
        figures = [*_of_raters(study), *(_of_judges(audit) if audit else ())]
        return [
            _saved(name, caption, one, study.simulated) for name, caption, one in figures if one
        ]


def _of_raters(study: Study) -> Iterator[tuple[str, str, Figure | None]]:
    questions = question_agreements(study)
    alphas = {
        f"{name}, {pool}": own.alpha
        for name, one in questions.items()
        for pool, own in one.overall.pools.items()
    }
    yield "agreement", f"Inter-rater reliability. {_BARS}", _forest(alphas, "Krippendorff's alpha")
    for number, (name, one) in enumerate(questions.items(), 1):
        pairs = [two.pools for two in one.overall.between if set(two.pools) <= set(one.means)]
        for place, (first, second) in enumerate(pairs[:_MOST_SCATTERS], 1):
            counts = one.means[[first, second]].value_counts().reset_index()
            figure = Figure((WIDTH, WIDTH), layout="constrained")
            axes = figure.subplots()
            sizes = 6 * counts.iloc[:, 2].clip(upper=30)
            axes.scatter(counts.iloc[:, 0], counts.iloc[:, 1], sizes, alpha=0.5, linewidths=0)
            ends = one.answers.scale or (one.means.min().min(), one.means.max().max())
            axes.plot(ends, ends, "--", color="grey", linewidth=0.8)
            axes.set(
                xlabel=f"Mean in {_short(first)}", ylabel=f"Mean in {_short(second)}", aspect=1
            )
            caption = f"Item means on {escape(name)}. A larger dot holds more items."
            yield f"pools-{number}-{place}", caption, figure


def _of_judges(audit: Audit) -> Iterator[tuple[str, str, Figure | None]]:
    for number, name in enumerate(audit.panels, 1):
        boards = [board for board in audit.leaderboards if board.question == name]
        scores = {
            one.judge + f", {board.pool}" * (len(boards) > 1): one.score
            for board in boards
            for one in board.standings
        }
        metric = (
            "Agreement with a rater" if audit.panels[name].nominal else "r with the pool's mean"
        )
        yield f"leaderboard-{number}", f"Judges on {escape(name)}. {_BARS}", _forest(scores, metric)


def _forest(estimates: Mapping[str, Estimate], metric: str) -> Figure | None:
    """None where there is nothing to draw, or too much: the tables have all."""
    lines = [(name, one, one.value) for name, one in estimates.items() if one.value is not None]
    if not 0 < len(lines) <= _MOST_LINES:
        return None
    figure = Figure((WIDTH, 0.6 + 0.19 * len(lines)), layout="constrained")
    axes = figure.subplots()
    for place, (_, one, value) in enumerate(lines):
        axes.plot([value], [place], "o", color="C0", markersize=3.5)
        if one.low is not None and one.high is not None:
            axes.plot([one.low, one.high], [place, place], color="C0", linewidth=1.2)
    axes.axvline(0, color="grey", linewidth=0.6)
    axes.set_yticks(range(len(lines)), [_short(name) for name, _, _ in lines])
    axes.set(xlabel=metric, ylim=(len(lines) - 0.5, -0.5))
    return figure


def _short(name: str) -> str:
    """Its end, which tells models apart, with a code point for what the font may lack."""
    name = "".join(sign if ord(sign) < 0x500 else f"[U+{ord(sign):04X}]" for sign in name)
    return name if len(name) <= _MOST_CHARACTERS else "…" + name[1 - _MOST_CHARACTERS :]


def _saved(name: str, caption: str, figure: Figure, simulated: bool) -> Plot:
    if simulated:
        figure.suptitle("Simulated ratings", fontsize=8)
    files = {}
    for suffix, date in (("pdf", "CreationDate"), ("svg", "Date")):
        figure.savefig(file := io.BytesIO(), format=suffix, metadata={date: None})
        files[suffix] = file.getvalue()
    return Plot(name, caption, files)
