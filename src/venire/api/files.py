"""Commands on a user's own files, with no spec: `agree` and `match`."""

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
    from venire.validation.images.match import Match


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
    from venire.readers.inputs import check_selection, load_inputs, parse_inputs
    from venire.validation.agreement.rating_files import agreement_in_files

    options = RatingOptions.from_keywords(columns | {"level": level})
    inputs = load_inputs(parse_inputs(data), options)
    check_selection(inputs, options)
    found = agreement_in_files(inputs, options, scale, seed)
    if report is None:
        return found
    from venire.cards.report.page import write_agreement_report

    names = [one.path.name for one in inputs if one.path]
    title = f"Agreement in {abbreviate_list(names, 3)}" if names else "Agreement"
    return replace(found, report=write_agreement_report(Path(report), title, found))


def match(
    first: Location, second: Location, *, subjects: Sequence[str] = (), model: str | None = None
) -> Match:
    """Measure whether two images share layout, lighting and size, and differ at all.

    This is `venire match`. Without `subjects` it needs no model, and the order does not matter.
    docs/image-measures.md defines each score.

    Args:
        first: The path of a PNG, JPEG, WebP, TIFF, BMP, GIF or AVIF file.
        second: The path of the other image.
        subjects: What the first and the second should show. This adds the check `cue`.
        model: The image-text model for that, like `embedding/<Hub id>`. Default: SigLIP.

    Returns:
        The checks `layout`, `lighting`, `size` and `distinct`, each with its `score`, `threshold`
        and `passed`. The result's `passed` is true if all pass, and `failures` says why not.

    Raises:
        InputError: A file is missing, damaged, animated, too large or not an image.
    """
    from venire._util.files import read_file
    from venire._util.images import clean_image
    from venire.validation.images.match import CueMatch, check_cue, check_match, match_scores

    images = [clean_image(read_file(Path(path)), str(path)) for path in (first, second)]
    found = check_match(match_scores(*images))
    if not (subjects or model):
        return found
    from venire.builders.pairs.cue import cue_of_files

    return CueMatch(**vars(found), cue=check_cue(cue_of_files(images, subjects, model)))
