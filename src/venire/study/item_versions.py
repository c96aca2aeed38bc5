"""What a rater sees of an item, as hashes: a rating belongs to exactly these pixels and words."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from venire._util.hashing import fingerprint
from venire.specs.spec import Spec
from venire.study.item_parts import shown_content
from venire.tables.items import IMAGE_COLUMNS, SHOWN_COLUMNS

PROMPT = "prompt_"


@dataclass(frozen=True)
class ItemVersion:
    """One state of an item: its image, and by language and question the hash of what is shown."""

    item_id: str
    image: str  # "" if it has none
    shown: dict[str, dict[str, str]]
    outputs: tuple[str, ...] = ()  # the images among its outputs

    @property
    def id(self) -> str:
        """The id under which this very version is exported."""
        return f"{self.item_id}@{fingerprint(self.shown)[:8]}"


def prompt_of(item: Mapping[Any, Any], language: str) -> str | None:
    prompt = item.get(PROMPT + language)
    return prompt if isinstance(prompt, str) else None


def current_versions(spec: Spec, items: pd.DataFrame) -> dict[str, ItemVersion]:
    """Each item as the spec would show it now, by item id."""
    # Stored ratings carry these hashes, so what goes into them can never change.
    forms = {
        (language, name): fingerprint(
            question.span, float(question.step), list(question.labels_in(language).items())
        )
        for language in spec.languages
        for name, question in spec.questions.items()
    }
    versions = {}
    columns = [c for c in items.columns if c in ("item_id", *SHOWN_COLUMNS) or c.startswith(PROMPT)]
    for item in items[columns].to_dict("records"):
        content = shown_content(item)
        whole = content["image"] if content.keys() == {"image"} else fingerprint(content)
        shown: dict[str, dict[str, str]] = {language: {} for language in spec.languages}
        for (language, name), form in forms.items():
            wording = spec.questions[name].wording(language, prompt_of(item, language))
            shown[language][name] = fingerprint(whole, wording, form)
        outputs = tuple(content[name] for name in IMAGE_COLUMNS[1:] if name in content)
        name = item["item_id"]
        versions[name] = ItemVersion(name, content.get("image", ""), shown, outputs)
    return versions


def judged_hashes(spec: Spec, items: pd.DataFrame) -> dict[str, str]:
    """By item id, one hash of all that is shown of it, in every language and question."""
    versions = current_versions(spec, items)
    return {item: fingerprint(version.shown) for item, version in versions.items()}


def shown_now(spec: Spec, items: pd.DataFrame, answers: pd.DataFrame) -> "pd.Series[str]":
    """For each rating or norm, what its pool would see now; missing if that no longer exists."""

    def rows() -> Iterator[tuple[str, str, str, str]]:
        if answers.empty:  # most studies have no norms, and hashing every item is slow
            return
        for version in current_versions(spec, items).values():
            for name, pool in spec.pools.items():
                for question, shown in version.shown[pool.language].items():
                    yield version.item_id, question, name, shown

    keys = ["item_id", "question", "pool"]
    now = pd.DataFrame(rows(), columns=[*keys, "shown"], dtype="str")
    return answers[keys].merge(now, on=keys, how="left")["shown"].set_axis(answers.index)
