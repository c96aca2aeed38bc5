"""From a path to a checked spec, with the file and line of whatever is wrong."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from venire._util.errors import InputError
from venire._util.files import expand_home
from venire._util.text import abbreviate_list
from venire.specs.document import (
    Document,
    read_yaml,
    validated,
)
from venire.specs.list_files import YAML_SUFFIXES, include_lists
from venire.specs.spec import Spec

SPEC_NAME = "venire.yaml"


@dataclass(frozen=True)
class SpecFile:
    """A spec, and where it and its companions lie."""

    spec: Spec
    path: Path
    document: Document

    @property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def workspace(self) -> Path:
        return self.folder / "workspace"

    @property
    def reports(self) -> Path:
        return self.folder / "reports"

    def resolve(self, name: str) -> Path:
        """A path that the spec names: from its folder, or from the home folder after `~`."""
        return self.folder / expand_home(name)

    def counting(self, round_name: str) -> Self:
        """The same spec, with only this round's ratings."""
        return replace(self, spec=self.spec.model_copy(update={"rounds": (round_name,)}))

    def where(self, *at: str | int) -> str:
        return self.document.where(at)


def load_spec(location: Path) -> SpecFile:
    """Load the spec at `location`, a YAML file or its folder."""
    path = _find(location)
    document = read_yaml(path)
    if not isinstance(document.data, dict):
        fix = "Start from a template: venire init rehearsal my-study"
        raise InputError("This file holds no spec.", str(path), fix)
    include_lists(document, path.parent)
    spec = validated(Spec, document, "The spec has mistakes")
    if not spec.content_keys:
        fix = (
            "Add `images: {folder: images}` for your own files, `items: {file: rows.csv}` for "
            "prompts and responses, or `pairs:` to make images."
        )
        raise InputError("The spec has no images or items.", str(path), fix)
    return SpecFile(spec, path, document)


def _find(location: Path) -> Path:
    if location.is_file():
        return location
    if (location / SPEC_NAME).is_file():
        return location / SPEC_NAME
    found = sorted(path for suffix in YAML_SUFFIXES for path in location.glob(f"*{suffix}"))
    if len(found) == 1:
        return found[0]
    if found:
        fix = f"Name the spec itself: {abbreviate_list([path.name for path in found])}."
        raise InputError("This folder holds several YAML files.", str(location), fix)
    fix = f"Check the path, or start a study: venire init rehearsal {location}"
    raise InputError("There is no spec here.", str(location), fix)
