"""Which stored judgments are of the content as it is now."""

from collections.abc import Mapping

import pandas as pd

from venire._util.errors import InputError
from venire._util.text import pluralize
from venire.specs.spec import Spec
from venire.study.content_kind import content_kinds
from venire.tables import TableName
from venire.tables.judgments import TASKS

_FREE = (
    "a call that is cached and has not changed is free, and --dry-run shows the cost of the rest"
)


def content_hashes(
    spec: Spec, tables: Mapping[TableName, pd.DataFrame]
) -> dict[tuple[str, str], str]:
    """By table and id, the hash that a judgment of it carries as `shown`."""
    return {
        (name, row_id): shown
        for name, kind in content_kinds().items()
        for row_id, shown in kind.shown_hashes(spec, tables[name]).items()
    }


def current_judgments(
    spec: Spec, tables: Mapping[TableName, pd.DataFrame], judgments: pd.DataFrame
) -> pd.DataFrame:
    """The judgments whose content is still there, and unchanged."""
    if judgments.empty:
        return judgments
    hashes = content_hashes(spec, tables)
    keys = zip(judgments["task"].map(TASKS), judgments["item_id"], strict=True)
    now = pd.Series([hashes.get(key) for key in keys], judgments.index, dtype="str")
    return judgments[now.notna() & (judgments["shown"].isna() | judgments["shown"].eq(now))]


def no_judgments(stale: int) -> InputError:
    """The error for a study with none that count, and with `stale` that no longer do."""
    if stale:
        what = f"There are no judgments of the study as it is now. {_left_out(stale)}"
        return InputError(what, fix=f"Run `venire judge` again: {_FREE}.")
    fix = "Run `venire judge`, or give your own scores with --judgments FILE."
    return InputError("There are no judgments yet.", fix=fix)


def stale_notes(stale: int) -> list[str]:
    return [f"{_left_out(stale)} If you run `venire judge` again, {_FREE}."] if stale else []


def _left_out(stale: int) -> str:
    return (
        f"Left out {pluralize(stale, 'judgment')} made before a change to the content, or to any "
        "of the spec's questions or languages."
    )
