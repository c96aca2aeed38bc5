"""The words that raters read around the items, such as `Next`, in their pool's language."""

import re
from pathlib import Path

import yaml

from venire._util.errors import InputError, did_you_mean
from venire._util.text import abbreviate_list
from venire.specs.annotation import Annotation

BUILT_IN: dict[str, dict[str, str]] = yaml.safe_load(
    Path(__file__).with_suffix(".yaml").read_bytes()
)

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_OPTIONAL = {"label_studio", "consent"}  # the site needs no hint, and the spec has its own text


def words_in(settings: Annotation, language: str) -> dict[str, str]:
    """All that are known. The spec's replace the built-in ones."""
    own = settings.site_text.get(language, {})
    for key, text in own.items():
        where = f"annotation.site_text.{language}.{key}"
        if key not in BUILT_IN["en"]:
            raise InputError(f"Unknown key '{key}'.", where, did_you_mean(key, BUILT_IN["en"]))
        if {*_PLACEHOLDER.findall(text)} != {*_PLACEHOLDER.findall(BUILT_IN["en"][key])}:
            fix = f"Keep the words in braces as in: {BUILT_IN['en'][key]}"
            raise InputError("This has other placeholders than the English.", where, fix)
    return BUILT_IN.get(language, {}) | own


def all_words_in(settings: Annotation, language: str) -> dict[str, str]:
    """Raises an InputError unless the rating site can be shown wholly in this language."""
    words = words_in(settings, language)
    if missing := [key for key in BUILT_IN["en"] if key not in {*words, *_OPTIONAL}]:
        lines = "".join(
            f"\n    {yaml.safe_dump({k: BUILT_IN['en'][k]}, width=999)}"[:-1] for k in missing
        )
        raise InputError(
            f"The rating site has no words in '{language}' for {abbreviate_list(missing)}.",
            fix=f"Under `annotation: site_text: {language}:`, add a translation of each:{lines}",
        )
    return words


def filled(text: str, **values: object) -> str:
    """Unlike `str.format`, this leaves all other braces alone."""
    return _PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), text)
