"""Data that a spec takes from the Hugging Face Hub, and the rating files that it lists."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, create_model, model_validator

from venire._util.errors import InputError
from venire.readers.options import FileOptions, ImportOptions, OptionGroup, RatingOptions
from venire.specs.base import Mistake, Model, Name, Private, Text, as_list

REPO_PATTERN = r"\w[\w.-]*/\w[\w.-]*"


def _check_repo(repo: str) -> str:
    if not re.fullmatch(REPO_PATTERN, repo, re.ASCII):
        raise Mistake(f"'{repo}' is no repository on the Hub.", "Write it like org/name.")
    return repo


Repo = Annotated[str, AfterValidator(_check_repo)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(as_list)]


class HubDataset(Model):
    """One split of a dataset on the Hub. It is downloaded once, and kept in the workspace."""

    repo: Repo
    revision: Text
    """A commit, tag or branch. The commit that it first stood for is recorded."""
    config: Text | None = None
    split: Text = "train"
    limit: Annotated[int, Field(ge=1)] | None = None
    """Take only the first rows."""

    @property
    def name(self) -> str:
        return f"{self.repo}@{self.revision}"

    def pinned(self, commits: Mapping[str, str]) -> Self:
        """With the commit that its revision stood for, if `commits` has one under its name."""
        return self.model_copy(update={"revision": commits.get(self.name, self.revision)})


class ImageColumns(Model):
    """Which column of a dataset holds what."""

    image: Text = "image"
    item: Text | None = None
    """Default: `<group>-<variant>`, or else the row's number from 0."""
    group: Text | None = None
    variant: Text | None = None
    category: Text | None = None
    prompt: dict[Name, Text] = {}
    """By language."""


class _CheckedColumns(Model):
    @model_validator(mode="after")
    def _valid_options(self) -> Self:
        try:
            RatingOptions.from_keywords(dict(self))
        except InputError as error:
            raise Mistake(error.what, error.fix or "") from None
        return self


def _spec_keys(*groups: type[OptionGroup]) -> dict[str, Any]:
    """The type and default of each option as a key of the spec, where no text may be blank."""
    types: dict[object, object] = {str | None: Text | None, tuple[str, ...]: Texts}
    return {
        name: (types.get(kind := get_args(option.type)[0], kind), option.default)
        for group in groups
        for name, option in group.declared().items()
    }


RatingColumns = create_model(
    "RatingColumns",
    __base__=_CheckedColumns,
    __doc__="Named like the flags of `venire annotate import`.",
    **_spec_keys(FileOptions, ImportOptions),
)


class RatingSource(Model):
    """Ratings or norms that `build` imports, once every item is built."""

    file: Annotated[Text | None, Private] = None
    """Relative to the spec."""
    hub: HubDataset | None = None
    round: Name = "main"
    # Private, because headers may be raters' names.
    columns: Annotated[RatingColumns, Private] = RatingColumns()
    credit: Text | None = None
    """For the card: who collected and gave these ratings."""
