"""`audit` and its options. `--help` imports this module, so the steps are in `audit_judges`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from venire._util.errors import InputError
from venire._util.flags import Flag
from venire.api.locations import Location, optional_path
from venire.readers.options import OptionGroup, check_scale
from venire.workspace.errors import storage_errors

if TYPE_CHECKING:
    from venire.cards.paper.write import PaperResult
    from venire.validation.audits.audit import Audit
    from venire.validation.audits.pool_means import PoolMeans


@dataclass(frozen=True, kw_only=True)
class JudgedFiles(OptionGroup):
    """What to read. From Python, `judgments` and `ratings` are one or more paths or DataFrames."""

    judgments: Annotated[
        Sequence[Any] | None, Flag("Your own scores: item, judge, value. May be repeated.", "FILE")
    ] = None
    ratings: Annotated[
        Sequence[Any] | None,
        Flag("People's ratings, as `agree` reads them. May be repeated.", "FILE"),
    ] = None
    items: Annotated[
        str | None, Flag("With --ratings: each item's id, group, responses and models.", "FILE")
    ] = None
    scale: Annotated[
        tuple[float, float] | None,
        Flag("The raters' scale. Default: told from their answers.", "LOW HIGH"),
    ] = None

    def __post_init__(self) -> None:
        check_scale(self.scale, "scale")


@dataclass(frozen=True, kw_only=True)
class AuditOptions(JudgedFiles):
    """What `audit` takes besides."""

    versions: Annotated[
        tuple[str, str] | None,
        Flag("Compare two versions: JUDGE or JUDGE@CONDITION.", "BEFORE AFTER"),
    ] = None
    epsilon: Annotated[
        float | None,
        Flag("The alt-test's allowance: 0.2 (default) for experts, 0.1 for a crowd.", "X"),
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.epsilon is not None and not 0 <= self.epsilon < 1:
            raise InputError(
                f"--epsilon cannot be {self.epsilon}.", fix="Give 0 to 1, such as 0.15."
            )


@storage_errors()
def audit(
    target: Location | None = None,
    *,
    out: Location | None = None,
    seed: int | None = None,
    **options: Any,
) -> "Audit":
    """Audit judges against each pool of raters, and on probes and triplets.

    Args:
        target: A spec, its folder, or a release. Without one, give `ratings` and `judgments`.
        out: With a release, where its judgments are and the report goes, as for `judge`. Without
            a target, the folder for the report and its tables; by default none is written.
        seed: Seeds the bootstrap and the permutation tests. Default: the spec's, or 0.
        **options: Named like the flags of `venire audit`, which docs/audit.md explains:
            `judgments` and `ratings` (one or more paths or DataFrames each), `items` (a path or
            DataFrame of their responses and models), `judge` and `score`
            (the judgments' columns), `judge_scale` and `scale` (the judges' and the raters'
            lowest and highest answer), `versions` (two judges to compare), `epsilon` (the
            alt-test's allowance), and `level` and the column keywords of `agree`.

    Returns:
        The audit's tables, a summary of each judge, what was set aside and the report's path.

    Raises:
        InputError: If there are no judgments, a file or keyword is wrong, two sources hold the
            same judge's scores, or a keyword for rating files is given beside a target.
        StoppedError: If another command holds the workspace, or the disk is full.
    """
    from venire.api.audit_judges import audit_files, audit_target, report_on_target

    if target is None:
        return audit_files(optional_path(out), options, seed or 0)
    from venire.api.open_target import open_target

    with open_target(Path(target), optional_path(out), images=False) as opened:
        return report_on_target(audit_target(opened, options, seed), opened)


@storage_errors()
def estimate(
    target: Location | None = None, *, out: Location | None = None, **options: Any
) -> "PoolMeans":
    """Estimate each pool's mean over all judged items, from a few ratings and many judgments.

    The method is PPI++. The rated items must be a random sample of the judged ones.

    Args:
        target: A spec, its folder, or a release. Without one, give `ratings` and `judgments`.
        out: With a release, where its judgments are, as for `judge`.
        **options: As for `audit`, but for `versions` and `epsilon`. `by` names columns, such as
            `model`, for each of whose values there is a further estimate.

    Returns:
        Each mean beside that of the ratings alone, and how many rated items it is worth.

    Raises:
        InputError: As for `audit`; or no question has a mean, or a `by` column is unknown.
    """
    from venire.api.estimate_means import estimate_files, estimate_target

    if target is None:
        return estimate_files(options)
    from venire.api.open_target import open_target

    with open_target(Path(target), optional_path(out), images=False) as opened:
        return estimate_target(opened, options)


@storage_errors()
def paper(
    target: Location, out: Location, *, judged: Location | None = None, epsilon: float | None = None
) -> "PaperResult":
    """Write a study's tables, plots, numbers and methods for LaTeX.

    Args:
        target: A spec, its folder, or a release.
        out: The folder. Files of an earlier run are replaced.
        judged: With a release, the folder that `judge` was given as `out`.
        epsilon: As for `audit`.

    Returns:
        The files, and notes on what to check.

    Raises:
        InputError: If the spec has changed since the last build, or `out` is inside a release.
    """
    from venire.api.write_paper import write_paper_of

    return write_paper_of(Path(target), Path(out), optional_path(judged), epsilon)
