"""From a path to a checked spec, with the file and line of whatever is wrong."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, get_args, get_origin

from venire._util.errors import InputError
from venire._util.text import abbreviate_list
from venire.specs.base import Model
from venire.specs.document import (
    SPLIT_SPEC,
    Document,
    check_values,
    read_rows,
    read_yaml,
    validated,
)
from venire.specs.mistakes import KeyPath
from venire.specs.spec import Spec

SPEC_NAME = "venire.yaml"
_YAML = (".yaml", ".yml")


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
    _include_lists(document, path.parent)
    spec = validated(Spec, document, "The spec has mistakes")
    if not spec.content_keys:
        fix = "Add `images: {folder: images}` for your own files, or `pairs:` to make them."
        raise InputError("The spec has no images.", str(path), fix)
    return SpecFile(spec, path, document)


def _find(location: Path) -> Path:
    if location.is_file():
        return location
    if (location / SPEC_NAME).is_file():
        return location / SPEC_NAME
    found = sorted(path for suffix in _YAML for path in location.glob(f"*{suffix}"))
    if len(found) == 1:
        return found[0]
    if found:
        fix = f"Name the spec itself: {abbreviate_list([path.name for path in found])}."
        raise InputError("This folder holds several YAML files.", str(location), fix)
    fix = f"Check the path, or start a study: venire init rehearsal {location}"
    raise InputError("There is no spec here.", str(location), fix)


def _include_lists(document: Document, folder: Path) -> None:
    """Put the content of each file that stands for a long list in its place."""
    values = document.values
    for at, section, key in _long_lists(Spec, document.data, ()):
        path = folder / section[key]
        if os.path.isfile(path):  # noqa: PTH113  Path's own raises on too long a name
            included = read_yaml(path) if path.suffix in _YAML else read_rows(path)
            check_values(values := values + included.values, str(path), SPLIT_SPEC)
            section[key] = included.data or []
            document.places.update({(*at, key, *p): where for p, where in included.places.items()})
        elif key == "review":
            section[key] = []  # the review page writes this file after the first build
        else:
            fix = "Write its path relative to the spec."
            raise InputError(f"There is no file '{section[key]}'.", document.where((*at, key)), fix)


def _long_lists(
    model: type[Model], data: object, at: KeyPath
) -> Iterator[tuple[KeyPath, dict[str, Any], str]]:
    """Each key that takes a list of entries, and was given a file's name."""
    if isinstance(data, list):
        for index, entry in enumerate(data):
            yield from _long_lists(model, entry, (*at, index))
    elif isinstance(data, dict):
        for key, field in model.model_fields.items():
            for inner, listed in _models_in(field.annotation):
                if not isinstance(data.get(key), str):
                    yield from _long_lists(inner, data.get(key), (*at, key))
                elif listed and at:
                    yield at, data, key


def _models_in(annotation: Any, listed: bool = False) -> Iterator[tuple[type[Model], bool]]:
    """The models that a key may hold, and whether it holds a list of them."""
    if isinstance(annotation, type) and issubclass(annotation, Model):
        yield annotation, listed
    elif get_origin(annotation) is not dict:
        for argument in get_args(annotation):
            yield from _models_in(argument, listed or get_origin(annotation) is tuple)
