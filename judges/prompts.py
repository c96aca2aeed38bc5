"""The judge's prompt templates. A YAML file can replace each, and add any language."""

import re
from pathlib import Path
from typing import Self

from pydantic import model_validator

from venire._util.errors import InputError
from venire._util.files import read_file
from venire.specs.base import Mistake, Model, Name, Text, Words, check_known
from venire.specs.document import read_yaml, validated

_SLOT = re.compile(r"\{(\w+)\}")

# By key, the wording in each built-in language.
RATING_TEMPLATES = {
    "basic": {
        "en": "Answer as one of these people would: {group}",
        "zh": "请以这类人的身份作答：{group}",
    },
    "advanced": {
        "en": "You are one of these people: {group}\nYou have lived among them all your life, and "
        "share their customs, tastes and expectations. Consider what the picture means in their "
        "everyday life, and judge it by their standards rather than an outsider's.",
        "zh": "你是这类人中的一员：{group}\n你一直生活在他们中间，有着同样的习俗、品味和期待。"
        "请想一想这张图片在他们的日常生活中意味着什么，并按他们的标准来评判，而不是用外人的眼光。",
    },
    "whole_number": {
        "en": "Reply with one whole number from {low} to {high}, and nothing else.",
        "zh": "请只回答一个从 {low} 到 {high} 的整数，不要写其他内容。",
    },
    "any_number": {
        "en": "Reply with one number from {low} to {high}, and nothing else.",
        "zh": "请只回答一个从 {low} 到 {high} 的数字，不要写其他内容。",
    },
    "choice": {
        "en": "Reply with exactly one of these, and nothing else: {choices}",
        "zh": "请只回答以下选项之一，不要写其他内容：{choices}",
    },
    "stricter": {
        "en": "A program reads your reply. Keep exactly to that form, and add nothing to it.",
        "zh": "你的回答将由程序读取。请严格按照上述格式作答，不要添加任何内容。",
    },
}
TASK_TEMPLATES = {
    "grounding": "Question: {question}\nResponse: {response}\n\nCheck the response against the "
    "image. Is it correct? Answer Yes or No.",
    "responses": "Question: {question}\n\n{responses}\n\nJudge how well each response fits the "
    "image, and how sound its reasoning is.",
    "scoring": "First reason inside <think></think>. Then give A, B and C, in that order, each a "
    "different whole score from 1 (worst) to 10 (best), each inside its own <answer></answer>, and "
    "write nothing else.",
    "fact": "{question}",
}


class JudgePrompts(Model):
    """A user's replacements for the built-in templates, and additions to them."""

    groups: dict[Name, Words] = {}  # noqa: RUF012
    """By pool and language, who a persona speaks for. Default: the pool's description."""
    rating: dict[Name, dict[Name, Text]] = {}  # noqa: RUF012
    """By language, the keys of RATING_TEMPLATES."""
    tasks: dict[Name, Text] = {}  # noqa: RUF012
    """The keys of TASK_TEMPLATES."""
    ends: dict[Name, tuple[Text, Text]] = {}  # noqa: RUF012
    """By question, what an embedding model takes for the scale's lowest and highest end."""

    @model_validator(mode="after")
    def _slots_are_kept(self) -> Self:
        english = {key: words["en"] for key, words in RATING_TEMPLATES.items()}
        for language, own in self.rating.items():
            _check_slots(own, english, "rating", language)
        _check_slots(self.tasks, TASK_TEMPLATES, "tasks")
        return self

    def rating_text(self, key: str, language: str, /, **slots: str) -> str:
        words = self.rating.get(language, {}).get(key) or RATING_TEMPLATES[key].get(language)
        if not words:
            raise InputError(
                f"There is no wording for '{key}' in the language '{language}'.",
                fix=f"Give --prompts a YAML file with `rating: {{{language}: {{{key}: ...}}}}`, "
                f"in the sense of: {RATING_TEMPLATES[key]['en']}",
            )
        return _filled(words, slots)

    def task_text(self, key: str, /, **slots: str) -> str:
        return _filled(self.tasks.get(key, TASK_TEMPLATES[key]), slots)


def load_prompts(path: Path | None) -> JudgePrompts:
    if path is None:
        return JudgePrompts()
    read_file(path)  # for its plain error
    return validated(JudgePrompts, read_yaml(path), "The prompts have mistakes")


def _check_slots(own: dict[str, str], built_in: dict[str, str], *at: str) -> None:
    for key, words in own.items():
        check_known("key", key, built_in, *at, key)
        wanted = set(_SLOT.findall(built_in[key]))
        if set(_SLOT.findall(words)) != wanted:
            slots = ", ".join(f"{{{slot}}}" for slot in sorted(wanted)) or "none"
            raise Mistake(f"'{key}' has the wrong slots.", f"Use exactly: {slots}.", *at, key)


def _filled(words: str, slots: dict[str, str]) -> str:
    """Fill the slots in one pass, so that braces in a benchmark's texts stay text."""
    return _SLOT.sub(lambda slot: slots[slot[1]], words)
