"""Long lists of a spec that lie in files of their own: concepts, images, edits and reviews."""

import os
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args, get_origin

from venire._util.errors import InputError
from venire._util.files import expand_home
from venire.specs.base import Model
from venire.specs.document import SPLIT_SPEC, Document, check_values, read_rows, read_yaml
from venire.specs.mistakes import KeyPath
from venire.specs.spec import Spec

YAML_SUFFIXES = (".yaml", ".yml")
_OTHER_HEADERS = {"filename": "file"}  # as in a Hugging Face image folder


def include_lists(document: Document, folder: Path) -> None:
    """Put the content of each file that stands for a long list in its place."""
    values = document.values
    for at, section, key, model in _long_lists(Spec, document.data, ()):
        path = folder / expand_home(section[key])
        if _is_file(path):
            is_yaml = path.suffix in YAML_SUFFIXES
            included = (
                read_yaml(path) if is_yaml else read_rows(path, ListHeaders(model, document.data))
            )
            check_values(values := values + included.values, str(path), SPLIT_SPEC)
            section[key] = included.data or []
            document.places.update({(*at, key, *p): where for p, where in included.places.items()})
        elif key == "review":
            section[key] = []  # the review page writes this file after the first build
        else:
            fix = "Write its path relative to the spec."
            raise InputError(f"There is no file '{section[key]}'.", document.where((*at, key)), fix)


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113  Path's own raises on too long a name


class ListHeaders:
    """Gives the keys that a header stands for, whatever its case; or None for an extra column."""

    def __init__(self, model: type[Model], spec: Mapping[str, Any]) -> None:
        self.fields = model.model_fields
        pools, pairs = (
            one if isinstance(one := spec.get(k), dict) else {} for k in ("pools", "pairs")
        )
        self.languages = {
            str(p.get("language", "en")) for p in pools.values() if isinstance(p, dict)
        }
        variants = pairs["variants"] if isinstance(pairs.get("variants"), list) else []
        self.names = {*map(str, variants), *pools, *self.languages, "en"}

    def __call__(self, header: str) -> list[str] | None:
        from venire.readers.table.table import header_key

        first, *rest = (part.strip() for part in header.split("."))
        key, known = header_key(first), {header_key(name): name for name in self.fields}
        field = known.get(key) or known.get(_OTHER_HEADERS.get(key, ""))
        if field == "prompt" and not rest and len(self.languages) == 1:
            return [field, *self.languages]
        if field:
            usual = {name.casefold(): name for name in self.names}
            other = (lambda part: part) if field == "prompt" else str.lower
            return [
                field,
                *(p if p in self.names else usual.get(p.casefold(), other(p)) for p in rest),
            ]
        nested = tuple(name for name, own in known.items() if self.fields[own].default == {})
        if key.startswith(nested) or get_close_matches(key, known, 1, 0.8):
            return [first.lower(), *rest]  # a slip, which the spec's own check explains
        return None


def _long_lists(
    model: type[Model], data: object, at: KeyPath
) -> Iterator[tuple[KeyPath, dict[str, Any], str, type[Model]]]:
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
                    yield at, data, key, inner


def _models_in(annotation: Any, listed: bool = False) -> Iterator[tuple[type[Model], bool]]:
    """The models that a key may hold, and whether it holds a list of them."""
    if isinstance(annotation, type) and issubclass(annotation, Model):
        yield annotation, listed
    elif get_origin(annotation) is not dict:
        for argument in get_args(annotation):
            yield from _models_in(argument, listed or get_origin(annotation) is tuple)
