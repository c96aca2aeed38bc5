"""The base model, the validation error and the field types that all spec models share."""

import re
from collections.abc import Collection, Iterable
from typing import Annotated, Any, ClassVar, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from venire._util.errors import did_you_mean
from venire._util.limits import MAX_NUMBER


class Model(BaseModel):
    """A part of the spec: immutable, and strict about its keys."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
    )

    # Keys that venire 0.1.0 lacked. A release writes them only where they are set, so that the
    # release of a study without them stays the same.
    later_keys: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            for key in data:
                check_known("key", str(key), cls.model_fields, key)
        return data

    @model_validator(mode="after")
    def _check_number_limits(self) -> Self:
        """Refuse huge numbers before a subclass's checks run, whose sums could overflow."""
        for key, value in vars(self).items():
            for number in value if isinstance(value, tuple) else (value,):
                if isinstance(number, int | float) and abs(number) > MAX_NUMBER and key != "seed":
                    fix = f"Keep a spec's numbers between -{MAX_NUMBER:,} and {MAX_NUMBER:,}."
                    raise Mistake(f"A number under '{key}' is too large.", fix, key)
        return self

    def released(self, data: dict[str, Any]) -> dict[str, Any]:
        """Its keys as a release holds them. Override it where a value may hide a local path."""
        return data


Checked = TypeVar("Checked", bound=Model)


class Mistake(ValueError):
    """A wrong value in a spec. Validators raise it, and the loader adds the file and line.

    Args:
        what: What is wrong, as a sentence.
        fix: What to do about it.
        *at: The keys and list indices that lead from the model to the value.
    """

    def __init__(self, what: str, fix: str, *at: str | int) -> None:
        super().__init__(what)
        self.what = what
        self.fix = fix
        self.at = at


class Private:
    """Marks a key that names a person or a local path, and so stays out of a release."""


def check_known(kind: str, name: str, known: Collection[str], *at: str | int) -> None:
    if name not in known:
        raise Mistake(f"Unknown {kind} '{name}'.", did_you_mean(name, known), *at)


def check_unique(kind: str, names: Iterable[str], *at: str | int) -> None:
    """Refuse duplicate names, ignoring case as many file systems and rating files do."""
    seen = set()
    for index, name in enumerate(names):
        if name.casefold() in seen:
            raise Mistake(f"The {kind} '{name}' stands twice.", "Rename or remove one.", *at, index)
        seen.add(name.casefold())


def is_name(text: str) -> bool:
    return text[:1].isalnum() and all(c.isalnum() or c in "-_." for c in text)


def _check_name(name: str) -> str:
    if not is_name(name):
        raise Mistake(
            f"'{name}' cannot be a name.",
            "Start with a letter or digit, and use only those, '-', '_' and '.'.",
        )
    return name


def check_split(name: str) -> str:
    if not re.fullmatch(r"\w+", name, re.ASCII) or name == "all":
        fix = "Use only letters, digits and '_', and not the word 'all'."
        raise Mistake(f"The datasets library cannot open a split named '{name}'.", fix)
    return name


Split = Annotated[str, AfterValidator(check_split)]
Name = Annotated[str, AfterValidator(_check_name)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Words = dict[Name, Text]  # by language
Share = Annotated[float, Field(ge=0, le=1)]


def as_list(value: object) -> object:
    """Lets one value stand for a list of one."""
    return value if isinstance(value, list | tuple) else [value]
