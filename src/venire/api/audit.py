"""Audit judges against pools of raters."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from venire.api.locations import Location, optional_path
from venire.workspace.errors import storage_errors

if TYPE_CHECKING:
    from venire.api.audit_judges import Audit, AuditOptions


@storage_errors()
def audit(
    target: Location | None = None, *, out: Location | None = None, **options: Unpack[AuditOptions]
) -> Audit:
    """Audit judges against each pool, and on probes and triplets.

    Args:
        target: A spec, its folder, or a release. Without one, give `ratings` and `judgments`.
        out: As for `judge`. Without a target, the folder for the report and its tables.
        options: Named like the flags of `venire audit`.
    """
    from venire.api.audit_judges import audit_files, audit_target

    if target is None:
        return audit_files(optional_path(out), options)
    from venire.api.open_target import open_target

    with open_target(Path(target), optional_path(out), images=False) as subject:
        return audit_target(subject, options)
