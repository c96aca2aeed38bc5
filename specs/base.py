"""What every part of the spec language is made of."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints


class Model(BaseModel):
    """A part of the spec: immutable, and strict about its keys."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )


class Mistake(ValueError):
    """A wrong value, found by a check that spans several keys. `at` leads to it from the model."""

    def __init__(self, what: str, fix: str, *at: str | int) -> None:
        super().__init__(what)
        self.what = what
        self.fix = fix
        self.at = at


class Private:
    """Marks a key that names a person or a local path, and so stays out of a release."""


def _check_name(name: str) -> str:
    if not name or not name[0].isalnum() or not all(c.isalnum() or c in "-_." for c in name):
        raise Mistake(
            f"'{name}' cannot be a name.",
            "Start with a letter or digit, and use only those, '-', '_' and '.'.",
        )
    return name


Name = Annotated[str, AfterValidator(_check_name)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Words = dict[Name, Text]  # by language
