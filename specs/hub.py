"""Data that a spec takes from the Hugging Face Hub, and ratings that it takes in by itself."""

import re
from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field

from venire.specs.base import Mistake, Model, Name, Private, Text, listed

REPO_PATTERN = r"\w[\w.-]*/\w[\w.-]*"


def _check_repo(repo: str) -> str:
    if not re.fullmatch(REPO_PATTERN, repo, re.ASCII):
        raise Mistake(f"'{repo}' is no repository on the Hub.", "Write it like org/name.")
    return repo


Repo = Annotated[str, AfterValidator(_check_repo)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(listed)]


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


class RatingColumns(Model):
    """Named like the flags of `venire annotate import`."""

    item: Text | None = None
    rater: Text | None = None
    pool: Text | None = None
    question: Text | None = None
    value: Texts = ()
    missing: Texts = ()
    shape: Literal["long", "raters", "items"] | None = None
    sheet: Text | None = None
    pool_name: Text | None = None
    question_name: Text | None = None
    mean: Text | None = None
    sd: Text | None = None
    n: Text | None = None


class RatingSource(Model):
    """Ratings or norms that `build` imports, once every item is built."""

    file: Annotated[Text | None, Private] = None
    """Relative to the spec."""
    hub: HubDataset | None = None
    round: Name = "main"
    columns: Annotated[RatingColumns, Private] = RatingColumns()  # headers may be raters' names
    credit: Text | None = None
    """For the card: who collected and gave these ratings."""
