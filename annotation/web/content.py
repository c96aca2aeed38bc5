"""What the site shows: the study as it was last pushed. The site never opens the ledger."""

import unicodedata
from functools import cached_property

from venire._util.hashing import fingerprint
from venire.specs.annotation import ComprehensionQuestion, RaterQuestion
from venire.specs.base import Model
from venire.specs.crowd import Crowd
from venire.specs.questions import Question
from venire.study.item_parts import ItemPart


class PoolContent(Model):
    """All but the tasks, for one pool in one round. A crowd's settings have no default left."""

    pools: tuple[str, ...]  # all of the study's
    salt: str
    barred: frozenset[str]  # the salted ids of members and excluded raters, who join no crowd
    language: str
    words: dict[str, str]
    instructions: str
    background: dict[str, RaterQuestion]
    comprehension: tuple[ComprehensionQuestion, ...]
    attention_checks: int
    crowd: Crowd | None

    @cached_property
    def versions(self) -> dict[str, str]:
        """Of each step's form. One that was on the screen during a push must not be misread."""
        asked = self.model_dump(mode="json", include={"background", "comprehension"})
        return {
            "consent": fingerprint(self.words["consent"]),
            "background": fingerprint(list(asked["background"].items())),
            "instructions": fingerprint(asked["comprehension"]),
        }

    @cached_property
    def direction(self) -> str:
        kinds = set(map(unicodedata.bidirectional, self.words["next"]))
        return "rtl" if kinds & {"R", "AL"} else "ltr"


class TaskContent(Model):
    """`texts` is what each question asks."""

    parts: tuple[ItemPart, ...]
    texts: dict[str, str]


class Form(Model):
    """The questions and their answers. A task keeps the form that it went out with."""

    questions: dict[str, Question]
