"""The conditions under which items are rated: a language, a persona and few-shot examples."""

from dataclasses import dataclass

from venire._util.errors import InputError
from venire.judges.options import ALL, JudgeSettings, expand_names
from venire.judges.prompts import JudgePrompts
from venire.specs.base import Mistake, check_known
from venire.study.study import Study

NEUTRAL = "neutral"
NO_EXAMPLES = "none"
_DEPTHS = ("basic", "advanced")


@dataclass(frozen=True)
class Condition:
    language: str = "en"
    persona: str = NEUTRAL  # or `<depth>:<pool>`
    examples: str | None = None  # `<pool that rated them>`, then perhaps `:<their variant>`

    @property
    def name(self) -> str:
        return f"{self.persona}:{self.language}" + (f"+{self.examples}" if self.examples else "")

    @property
    def pool(self) -> str | None:
        """The pool that the persona speaks for."""
        return self.persona.partition(":")[2] or None

    def columns(self) -> dict[str, str | None]:
        about = {"language": self.language, "persona": self.pool, "examples": self.examples}
        return {"condition": self.name, **about}

    def rating_row(self, item_id: str, question: str, order: str | None) -> dict[str, str | None]:
        row = {"task": "rating", "item_id": item_id, "question": question, "order": order}
        return row | self.columns()

    def preamble(self, study: Study, prompts: JudgePrompts) -> str | None:
        if not self.pool:
            return None
        own = prompts.groups.get(self.pool, {}).get(self.language)
        if not (group := own or study.spec.pools[self.pool].description):
            raise InputError(
                f"Nothing says who the people of the pool '{self.pool}' are.",
                fix=f"Give --prompts a YAML file with `groups: {{{self.pool}: "
                f"{{{self.language}: ...}}}}`, or give the pool a `description`.",
            )
        return prompts.rating_text(self.persona.partition(":")[0], self.language, group=group)


def conditions_of(study: Study, settings: JudgeSettings) -> list[Condition]:
    """Every combination of the languages, personas and designs of examples that are asked for."""
    spec = study.spec
    spoken = (pool.language for pool in spec.pools.values())
    usual = "en" if "en" in spec.languages else next(spoken, "en")
    languages = spec.languages or [usual]
    personas = [NEUTRAL, *(f"{depth}:{pool}" for depth in _DEPTHS for pool in spec.pools)]
    return [
        Condition(language, persona, design)
        for design in _designs(study, settings.examples or (NO_EXAMPLES,))
        for persona in expand_names("persona", settings.persona or [NEUTRAL], personas)
        for language in expand_names("language", settings.language or [usual], languages)
    ]


def persona_notes(study: Study, conditions: list[Condition], prompts: JudgePrompts) -> list[str]:
    for pool in prompts.groups:
        try:
            check_known("pool", pool, study.spec.pools)
        except Mistake as mistake:
            raise InputError(mistake.what, "--prompts, under `groups`", mistake.fix) from None
    described = {
        one.pool: study.spec.pools[one.pool].description
        for one in conditions
        if one.pool and one.language not in prompts.groups.get(one.pool, {})
    }
    return [
        f'Personas of {pool} quote its description, untranslated: "{description}" '
        "Word it yourself under `groups` in --prompts."
        for pool, description in described.items()
    ]


def _designs(study: Study, asked: tuple[str, ...]) -> list[str | None]:
    pools, variants = list(study.spec.pools), sorted(study.items["variant"].dropna().unique())
    crossed = [f"{pool}:{variant}" for pool in pools for variant in variants]
    expand_names("examples", asked, [NO_EXAMPLES, *crossed, *pools])
    meant = (one for name in asked for one in ((crossed or pools) if name == ALL else [name]))
    return [None if name == NO_EXAMPLES else name for name in dict.fromkeys(meant)]
