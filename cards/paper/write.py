"""Writes the paper's folder."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from venire._util.display import displayed
from venire._util.files import atomic_write
from venire.cards.paper.figures import Plot, paper_plots
from venire.cards.paper.latex import CODE_POINT, LatexTable, escape, macro_name, number
from venire.cards.paper.methods import methods_paragraph
from venire.cards.paper.tables import headline_numbers, paper_tables
from venire.study.study import Study
from venire.validation.audits.audit import Audit
from venire.validation.gates.gate_result import GateResult
from venire.validation.stats.estimates import Estimate

_PREFIX = "venire-"  # on every file, so that the folder may be the paper's own


@displayed
@dataclass(frozen=True)
class PaperResult:
    """What `venire.paper` wrote. `preview` is a document that includes all the rest."""

    preview: Path
    files: tuple[Path, ...]
    notes: tuple[str, ...]


def write_paper(
    folder: Path,
    study: Study,
    gates: Sequence[GateResult],
    judgments: pd.DataFrame,
    audit: Audit | None,
) -> PaperResult:
    tables, plots = list(paper_tables(study, audit)), paper_plots(study, audit)
    texts = {f"table-{table.name}.tex": table.latex() for table in tables} | {
        "numbers.tex": "".join(_macros(study, audit)),
        "methods.tex": methods_paragraph(study, gates, judgments, audit),
        "references.bib": Path(__file__).with_name("references.bib").read_text("utf-8"),
        "preview.tex": "\n".join(_preview(study, tables, plots)) + "\n",
    }
    images = {
        f"plot-{one.name}.{suffix}": data for one in plots for suffix, data in one.files.items()
    }
    files = [
        atomic_write(folder / f"{_PREFIX}{name}", data)
        for name, data in dict[str, str | bytes](**texts, **images).items()
    ]
    for kind in ("table", "plot"):  # an earlier run's would pass for this one's
        for old in set(folder.glob(f"{_PREFIX}{kind}-*")).difference(files):
            old.unlink()
    notes = ["Some gates do not pass, and the methods say so."] * any(gate.blocks for gate in gates)
    notes += ["The ratings are simulated, and every caption says so."] * study.simulated
    notes += ["There are no judgments, so there is nothing on judges."] * (audit is None)
    if any(map(CODE_POINT.search, texts.values())):
        notes.append("pdflatex has no font for some characters. Search for U+, and reword them.")
    return PaperResult(
        folder / f"{_PREFIX}preview.tex", tuple(files), (*notes, *(audit.notes if audit else ()))
    )


def _macros(study: Study, audit: Audit | None) -> Iterator[str]:
    """An undefined number gets none, so that a paper which quotes it stops compiling."""
    yield "% The ratings behind these numbers are simulated.\n" * study.simulated
    numbers = dict(headline_numbers(study, audit))
    names = _macro_names(numbers)
    for words, found in numbers.items():
        name = names[words]
        value = found.value if isinstance(found, Estimate) else found
        if value is not None:
            yield f"\\newcommand{{\\{name}}}{{{number(value)}}} % {escape(', '.join(words))}\n"
        if isinstance(found, Estimate) and found.low is not None:
            yield f"\\newcommand{{\\{name}CI}}{{{number(found)}}}\n"


def _macro_names(subjects: Iterable[tuple[str, ...]]) -> dict[tuple[str, ...], str]:
    """Clashes are settled by spelling. By rank, new data could swap two numbers in a paper."""
    names, taken = {}, set()
    for words in sorted(subjects):
        name = macro_name(*words)
        while name in taken:
            name += "X"
        taken |= {name, f"{name}CI"}
        names[words] = name
    return names


def _preview(study: Study, tables: Sequence[LatexTable], plots: Sequence[Plot]) -> Iterator[str]:
    yield r"\documentclass[twocolumn]{article}"
    yield r"\usepackage[margin=0.9in]{geometry}"
    yield r"\usepackage{booktabs,graphicx}"
    yield r"\extrafloats{400}"
    yield rf"\input{{{_PREFIX}numbers}}"
    yield r"\begin{document}"
    yield rf"\section*{{{escape(study.spec.card.title or study.spec.name)}}}"
    yield rf"\input{{{_PREFIX}methods}}"
    for plot in plots:
        image = rf"\includegraphics[width=\linewidth]{{{_PREFIX}plot-{plot.name}.pdf}}"
        yield rf"\begin{{figure}}[htbp]{image}\caption{{{plot.caption}}}\end{{figure}}"
    yield from (rf"\input{{{_PREFIX}table-{table.name}}}" for table in tables)
    yield rf"\bibliographystyle{{plain}}\bibliography{{{_PREFIX}references}}"
    yield r"\end{document}"
