"""Bring a co-author's copy of a study into this one."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import cast, get_args

from venire._util.errors import CheckError, InputError
from venire._util.text import pluralize
from venire.annotation.importing.importer import write_rater_key
from venire.api.import_base import import_base
from venire.api.review_page import write_review
from venire.builders.build import build_all
from venire.merge.answers import Side
from venire.merge.state import MergeResult
from venire.merge.workspaces import merge_workspaces
from venire.publish.manifest import MANIFEST
from venire.specs.loader import SpecFile, load_spec
from venire.study.assemble import assemble_study
from venire.workspace.store import LEDGER, Workspace, open_untouched, open_workspace


class ConflictError(CheckError):
    """The two copies disagree, so nothing was merged. `result` lists every conflict."""

    def __init__(self, result: MergeResult) -> None:
        first, count = result.conflicts[0], pluralize(len(result.conflicts), "conflict")
        super().__init__(f"Nothing was merged: {count}. {first.what}", fix=first.fix)
        self.result = result


def merge_study(
    spec: Path, other: Path, dry_run: bool, prefer: str | None, raters: Mapping[str, str]
) -> MergeResult:
    if prefer not in (None, *get_args(Side)):
        raise InputError(f"A merge cannot prefer '{prefer}'.", "--prefer", "Use ours or theirs.")
    file = load_spec(spec)
    their_file = _other_study(other, file)
    with (
        open_workspace(file.workspace, write=not dry_run) as workspace,
        open_untouched(their_file.workspace) as theirs,
    ):
        side = cast(Side | None, prefer)
        result = merge_workspaces(file, workspace, their_file, theirs, side, raters)
        if result.merged:
            write_rater_key(workspace)
            result = replace(result, notes=(*result.notes, *_update_tables(file, workspace)))
    if result.conflicts and not dry_run:
        raise ConflictError(result)
    return result


def _other_study(other: Path, file: SpecFile) -> SpecFile:
    if (other / MANIFEST).is_file():
        fix = "Name the study that made it, or start from it with `base:` in a spec."
        raise InputError(
            "This is a release, which does not know who its raters are.", str(other), fix
        )
    if not other.exists():
        raise InputError("There is no such study.", str(other), "Check the path.")
    theirs = load_spec(other)
    if not (theirs.workspace / LEDGER).is_file():
        fix = "Ask for the whole folder: git leaves `workspace` out, because it names the raters."
        raise InputError("This study has no workspace.", str(theirs.folder), fix)
    if theirs.workspace.resolve() == file.workspace.resolve():
        raise InputError("These are one and the same study.", str(other), "Name the other copy.")
    if theirs.spec.name != file.spec.name:
        what = f"This is the study '{theirs.spec.name}', and not a copy of '{file.spec.name}'."
        raise InputError(what, theirs.where("name"), "If it is one, give both the same `name`.")
    return theirs


def _update_tables(file: SpecFile, workspace: Workspace) -> list[str]:
    """Put the merged images in the tables, by a build that may make nothing. Returns notes."""
    try:
        import_base(file, workspace)
        build_all(file, workspace, limit=0)
        write_review(file, workspace)
        ratings = assemble_study(file, workspace).tables["ratings"]
    except InputError as error:
        return [f"The merge is stored, but the study needs `venire build`. {error.what}"]
    if unused := int(ratings["status"].isin(["stale", "removed"]).sum()):
        return [
            f"Kept but not counted: {pluralize(unused, 'rating')} on images, questions or pools "
            "that this spec does not have as their raters saw them. If your co-author added image "
            "files, copy those too."
        ]
    return []
