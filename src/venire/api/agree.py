"""Inter-rater agreement in rating files."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from venire._util.text import abbreviate_list
from venire.api.locations import Location
from venire.workspace.errors import storage_errors

if TYPE_CHECKING:
    from venire.api.file_agreement import AgreementResult
    from venire.readers.options import Columns, Data


@storage_errors()
def agree(
    data: Data | Sequence[Data],
    *,
    level: str | None = None,
    scale: tuple[float, float] | None = None,
    report: Location | None = None,
    seed: int = 0,
    **columns: Unpack[Columns],
) -> AgreementResult:
    """Agreement within and between pools, from rating files or DataFrames.

    Args:
        data: One or several. Write `"us=ratings.csv"` to put a whole file in a pool.
        level: `nominal`, `ordinal`, `interval` or `ratio`. By default numbers are ordinal.
        scale: The lowest and highest answer on offer. By default, those that were given.
        report: Where to write the HTML report.
        seed: For resampling.
        columns: Which column holds what, like `item="excerpt", value=["joy", "fear"]`.
    """
    from venire.api.file_agreement import agreement_in_files
    from venire.readers.options import layout_from, sources_from

    sources = sources_from(data)
    found = agreement_in_files(sources, layout_from(columns), level, scale, seed)
    if report is None:
        return found
    from venire.cards.report.page import write_agreement_report

    names = [source.data.name for source in sources if isinstance(source.data, Path)]
    title = f"Agreement in {abbreviate_list(names, 3)}" if names else "Agreement"
    path = write_agreement_report(
        Path(report), title, found.questions, found.set_aside, found.notes
    )
    return replace(found, report=path)
