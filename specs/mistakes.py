"""Turns Pydantic's validation errors into messages for someone who edits a YAML file."""

from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from venire._util.errors import did_you_mean
from venire.specs.base import Mistake

KeyPath = tuple[str | int, ...]

_EXPECTED = {
    "dict_type": "keys with values, like {key: value}",
    "model_type": "keys with values, like {key: value}",
    "model_attributes_type": "keys with values, like {key: value}",
    "tuple_type": "a list, like [a, b]",
    "list_type": "a list, like [a, b]",
    "string_type": "text, in quotes if need be",
    "string_too_short": "some text",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "int_from_float": "a whole number",
    "float_parsing": "a number",
    "float_type": "a number",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
}


def mistakes_in(error: ValidationError, data: object) -> list[Mistake]:
    """One mistake for each wrong place in `data`."""
    found: dict[KeyPath, Mistake] = {}
    for details in error.errors():
        mistake = _reword(details, _path_in(data, details["loc"]))
        found.setdefault(mistake.at, mistake)
    # A list with a wrong entry is also reported as too short, and a union once for each branch.
    parents = {at[:length] for at in found for length in range(len(at))}
    return [mistake for at, mistake in found.items() if at not in parents]


def _path_in(data: Any, location: KeyPath) -> KeyPath:
    """Pydantic's location, without the names of union branches."""
    path: list[str | int] = []
    for step in location:
        in_list = isinstance(data, list) and isinstance(step, int) and step < len(data)
        if in_list or (isinstance(data, dict) and step in data):
            data = data[step]
            path.append(step)
    return tuple(path)


def _reword(details: ErrorDetails, at: KeyPath) -> Mistake:
    context, kind, given = details.get("ctx", {}), details["type"], details["input"]
    if isinstance(own := context.get("error"), Mistake):
        return Mistake(own.what, own.fix, *at, *own.at)
    if kind == "missing" and isinstance(key := details["loc"][-1], str):
        return Mistake(f"The key '{key}' is missing.", f"Add `{key}:` here.", *at, key)
    if kind in ("union_tag_invalid", "union_tag_not_found"):
        key = context["discriminator"].strip("'")
        if kind == "union_tag_not_found":
            return Mistake(f"The key '{key}' is missing.", f"Add `{key}:` here.", *at, key)
        fix = did_you_mean(context["tag"], _names(context["expected_tags"]))
        return Mistake(f"Unknown {key} '{context['tag']}'.", fix, *at, key)

    key = next((f"'{step}'" for step in reversed(at) if isinstance(step, str)), "The file")
    shown = "empty" if given in (None, "") else repr(given)
    what = f"{key} cannot be {shown if len(shown) <= 60 else shown[:57] + '...'}."
    if kind == "literal_error":
        return Mistake(what, did_you_mean(str(given), _names(context["expected"])), *at)
    if kind in _EXPECTED:
        return Mistake(what, f"Write {_EXPECTED[kind]}.", *at)
    if kind == "missing":
        return Mistake(what, "This list needs more entries.", *at)
    message = details["msg"].removeprefix("Value error, ").replace(" after validation", "")
    for prefix in ("Input ", "Tuple ", "String "):
        message = message.replace(prefix + "should", "It should")
    return Mistake(what, message.rstrip(".") + ".", *at)


def _names(listing: str) -> list[str]:
    return [name.strip("'") for name in listing.replace(" or ", ", ").split(", ")]
