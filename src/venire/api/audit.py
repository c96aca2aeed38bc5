"""`audit` and its options. `--help` imports this module, so the steps are in `audit_judges`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from venire._util.flags import Flag
from venire.api.locations import Location, optional_path
from venire.readers.options import OptionGroup, check_scale
from venire.workspace.errors import storage_errors

if TYPE_CHECKING:
    from venire.validation.audits.audit import Audit


@dataclass(frozen=True, kw_only=True)
class AuditOptions(OptionGroup):
    """What to audit. From Python, `judgments` and `ratings` are one or more paths or DataFrames."""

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
    versions: Annotated[
        tuple[str, str] | None,
        Flag("Compare two versions: JUDGE or JUDGE@CONDITION.", "BEFORE AFTER"),
    ] = None

    def __post_init__(self) -> None:
        check_scale(self.scale, "scale")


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
            lowest and highest answer), `versions` (two judges to compare), and `level` and the
            column keywords of `agree`.

    Returns:
        The audit's tables, a summary of each judge, what was set aside and the report's path.

    Raises:
        InputError: If there are no judgments, a file or keyword is wrong, two sources hold the
            same judge's scores, or a keyword for rating files is given beside a target.
        StoppedError: If another command holds the workspace, or the disk is full.
    """
    from venire.api.audit_judges import audit_files, audit_target

    if target is None:
        return audit_files(optional_path(out), options, seed or 0)
    from venire.api.open_target import open_target

    with open_target(Path(target), optional_path(out), images=False) as opened:
        return audit_target(opened, options, seed)
