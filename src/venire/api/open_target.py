"""Open a spec or a release for judging. A release is only ever read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from venire._util.errors import InputError
from venire.merge.recovery import recover_answers
from venire.publish.manifest import MANIFEST
from venire.publish.reader import copy_images, open_release
from venire.specs.loader import load_spec
from venire.study.assemble import assemble_study
from venire.study.eval_target import EvalTarget
from venire.workspace.store import LEDGER, Workspace, open_workspace


@contextmanager
def open_target(location: Path, out: Path | None, *, images: bool) -> Iterator[EvalTarget]:
    """Results on a release go to `out`, by default a folder beside it. A spec has its workspace."""
    if not (location / MANIFEST).is_file():
        file = load_spec(location)
        with open_workspace(file.workspace) as workspace:
            recover_answers(workspace)
            study = assemble_study(file, workspace)
            others = _workspaces_around(file.folder / "releases", workspace)
            yield EvalTarget(study, workspace, out or file.reports, False, others)
        return
    release, folder = open_release(location), location.resolve()
    apart, out = out is not None, out or folder.with_name(f"{folder.name}-judged")
    if out.resolve().is_relative_to(folder):
        raise InputError("A release never changes.", str(out), "Choose a folder outside it.")
    with open_workspace(out / "workspace") as workspace:
        if images:
            copy_images(release, workspace)
        others = () if apart else _workspaces_around(folder.parent, workspace)
        yield EvalTarget(release.study, workspace, out / "reports", True, others)


def _workspaces_around(releases: Path, own: Workspace) -> tuple[Path, ...]:
    """That of the study which holds these releases, and those of the judged ones among them."""
    # A glob passes over another user's folder that cannot be opened.
    study = releases.parent.glob(f"workspace/{LEDGER}") if releases.name == "releases" else ()
    ledgers = (*study, *sorted(releases.glob(f"*-judged/workspace/{LEDGER}")))
    return tuple(one.parent for one in ledgers if not one.parent.samefile(own.root))
