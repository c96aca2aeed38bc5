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
    """One split of a Hub dataset. It is downloaded once, and kept in the workspace."""

    repo: Repo
    """The dataset's repository, like `org/name`."""
    revision: Text
    """A commit, tag or branch. It is pinned to the commit that it points to at the first
    download."""
    config: Text | None = None
    """The dataset's configuration, if it has several."""
    split: Text = "train"
    """The split to read."""
    limit: Annotated[int, Field(ge=1)] | None = None
    """Read only this many rows, from the start."""

    @property
    def name(self) -> str:
        return f"{self.repo}@{self.revision}"

    def pinned(self, commits: Mapping[str, str]) -> Self:
        """With the commit that its revision stood for, if `commits` has one under its name."""
        return self.model_copy(update={"revision": commits.get(self.name, self.revision)})


class ImageColumns(Model):
    """The column names of an image dataset."""

    image: Text = "image"
    """The column of images."""
    item: Text | None = None
    """The column of item ids. Without it, an id is `<group>-<variant>`, or else the row's number
    from 0."""
    group: Text | None = None
    """The column of group ids."""
    variant: Text | None = None
    """The column of variants."""
    category: Text | None = None
    """The column of categories."""
    prompt: dict[Name, Text] = {}
    """The column of prompts for each language, like `{en: question}`."""


class _CheckedColumns(Model):
    @model_validator(mode="after")
    def _valid_options(self) -> Self:
        try:
            RatingOptions.from_keywords(dict(self))
        except InputError as error:
            raise Mistake(error.what, error.fix or "") from None
        return self


def _spec_keys(*groups: type[OptionGroup]) -> dict[str, Any]:
    """Each option as a key of the spec, described by its flag's help. No text may be blank."""
    types: dict[object, object] = {str | None: Text | None, tuple[str, ...]: Texts}
    keys = {}
    for group in groups:
        for name, option in group.declared().items():
            kind, flag = get_args(option.type)
            keys[name] = (types.get(kind, kind), Field(option.default, description=flag.help))
    return keys


RatingColumns = create_model(
    "RatingColumns",
    __base__=_CheckedColumns,
    __doc__="How to read a rating file. The keys are named like the flags of "
    "`venire annotate import`. To repeat a flag, give its key a list.",
    **_spec_keys(FileOptions, ImportOptions),
)


class RatingSource(Model):
    """Ratings or norms that `build` imports once every item is built."""

    file: Annotated[Text | None, Private] = None
    """The rating file, relative to the spec."""
    hub: HubDataset | None = None
    """A dataset on the Hub, in place of a file."""
    round: Name = "main"
    """The round to which these ratings belong."""
    # Private, because headers may be raters' names.
    columns: Annotated[RatingColumns, Private] = RatingColumns()
    """How to read the file."""
    credit: Text | None = None
    """Who collected and gave these ratings, for the dataset card."""
