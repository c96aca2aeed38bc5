"""Open a spec or a release for judging. A release is only ever read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from venire.core.errors import InputError
from venire.core.workspace import open_workspace
from venire.publish.manifest import MANIFEST
from venire.publish.reading import copy_images, open_release
from venire.specs.loader import load_spec
from venire.validation.assemble import assemble
from venire.validation.subject import Subject


@contextmanager
def open_subject(location: Path, out: Path | None, *, images: bool) -> Iterator[Subject]:
    """Results on a release go to `out`, by default a folder beside it. A spec has its workspace."""
    if not (location / MANIFEST).is_file():
        file = load_spec(location)
        with open_workspace(file.workspace) as workspace:
            study = assemble(file, workspace, measure=False)
            yield Subject(study, workspace, out or file.reports, released=False)
        return
    release, folder = open_release(location), location.resolve()
    out = out or folder.with_name(f"{folder.name}-judged")
    if out.resolve().is_relative_to(folder):
        raise InputError("A release never changes.", str(out), "Choose a folder outside it.")
    with open_workspace(out / "workspace") as workspace:
        if images:
            copy_images(release, workspace)
        yield Subject(release.study, workspace, out / "reports", released=True)
