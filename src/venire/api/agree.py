"""Inter-rater agreement in rating files."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from venire._util.text import abbreviate_list
from venire.api.locations import Location
from venire.readers.options import RatingOptions
from venire.workspace.errors import storage_errors

if TYPE_CHECKING:
    from venire.readers.inputs import Data
    from venire.validation.agreement.rating_files import AgreementResult


@storage_errors()
def agree(
    data: Data | Sequence[Data],
    *,
    level: str | None = None,
    scale: tuple[float, float] | None = None,
    report: Location | None = None,
    seed: int = 0,
    **columns: Any,
) -> AgreementResult:
    """Measure inter-rater reliability within pools of raters, and compare the pools.

    Args:
        data: One or more paths or DataFrames: tables of any shape, or Label Studio exports.
            Write `"us=ratings.csv"` to put a whole file in a pool.
        level: The level of measurement for Krippendorff's alpha: `nominal`, `ordinal`, `interval`
            or `ratio`. By default numbers are ordinal, and words nominal.
        scale: The lowest and highest answer on offer. By default, those that were given.
        report: Where to write the HTML report. By default none is written.
        seed: Seeds the bootstrap confidence intervals and the permutation tests.
        **columns: How to read the data, where its headers do not say. Each is named like its
            flag, and docs/rating-files.md explains it: `item="excerpt", value=["joy", "fear"]`.

    Returns:
        For each question, each pool's alpha and a verdict on every two pools; and what was set
        aside or assumed. A statistic that the data cannot support has no value, and a reason.

    Raises:
        InputError: If a keyword is unknown, or the data is broken, ambiguous, off the scale or
            without ratings. It says where, and how to fix it.
        StoppedError: If the disk is too full for the report.
    """
    from venire.readers.inputs import load_inputs, parse_inputs
    from venire.validation.agreement.rating_files import agreement_in_files

    options = RatingOptions.from_keywords(columns | {"level": level})
    inputs = load_inputs(parse_inputs(data), options)
    found = agreement_in_files(inputs, options, scale, seed)
    if report is None:
        return found
    from venire.cards.report.page import write_agreement_report

    names = [one.path.name for one in inputs if one.path]
    title = f"Agreement in {abbreviate_list(names, 3)}" if names else "Agreement"
    path = write_agreement_report(
        Path(report), title, found.questions, found.set_aside, found.notes
    )
    return replace(found, report=path)
