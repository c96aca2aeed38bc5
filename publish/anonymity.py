"""Refuses a release whose texts would tell who a rater is."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any, Literal

import pandas as pd

from venire._util.errors import InputError
from venire.specs.loader import SpecFile
from venire.study.study import Study
from venire.workspace.pseudonyms import pseudonyms
from venire.workspace.records.annotation import SLOT_OWNERS
from venire.workspace.store import Workspace

# The keys of a spec whose text may be about people. In the others, such as a concept's subject, a
# word that is also a rater's id says nothing of them.
_PROSE = {"card", "exclude", "waivers", "description", "annotation", "credit", "note", "written_by"}
# These name an author, and not as a rater.
_AUTHORS = {"authors", "citation"}
_WORD = re.compile(r"[a-z0-9]+")

_ROLES = {"rater", "worker", "annotator", "expert", "participant", "coder"}

Text = tuple[str, str, Literal["data", "prose", "reason"]]  # where it stands, the text, its kind


def check_anonymity(file: SpecFile, workspace: Workspace, study: Study) -> None:
    """No released text may hold a rater's email, and no prose their name or id."""
    people = {who for (_, who), alias in pseudonyms(workspace).items() if who != alias}
    people |= {member for pool in file.spec.pools.values() for member in pool.members}
    people |= {who for who in workspace.records(SLOT_OWNERS).values() if who and "@" in who}
    people -= set(pseudonyms(workspace).values())
    emails = {_plain(who): who for who in people if "@" in who}
    names = {name: who for who in people for name in _names_of(who)}
    parts = {part: who for name, who in names.items() if " " in name for part in name.split()}
    for where, text, kind in _released_texts(file, study):
        sought = (emails if "@" in text else {}) | (names if kind != "data" else {})
        if kind == "reason":  # which is about a person, so that `Maria` alone is one
            capitalized = set(map(_plain, re.findall(r"\b[A-Z][^\W\d_]{2,}", text))) - _ROLES
            sought |= {part: parts[part] for part in capitalized & parts.keys()}
        if sought and (found := _first_in(_plain(text), sorted(sought))):
            raise InputError(
                f"A text names the rater '{sought[found]}', and would be released.",
                where=where,
                fix="Use their pseudonym, from workspace/raters.csv, or reword it. A note that a "
                "merge brought gives way to your own, under `exclude.withdrawn`.",
            )


def _plain(text: str) -> str:
    """In lower case, and without the accents that an email leaves out."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))
    return " ".join(unicodedata.normalize("NFC", bare).casefold().split())


def _names_of(who: str) -> Iterator[str]:
    """The ways to write a rater. Ids like `A`, `12` or `r3` name nobody, and are in any text."""
    local, at, _ = _plain(who).partition("@")
    words = re.split(r"[._-]|,? ", local)
    if len(words) > 1 and all(len(word) > 1 and word.isalpha() for word in words):
        last, first = words[-1], " ".join(words[:-1])
        yield from (local, f"{first} {last}", f"{last} {first}", f"{last}, {first}")
    # Two characters are a whole name in Chinese.
    letters = sum(1 + (not sign.isascii()) for sign in local if sign.isalpha())
    if (not at and letters > 2) or (len(local) > 4 and not (at and local.isalpha())):
        yield local


def _first_in(text: str, names: list[str]) -> str | None:
    words = set(_WORD.findall(text))
    for name in names:
        whole = (
            rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])" if name.isascii() else re.escape(name)
        )
        if words.issuperset(_WORD.findall(name)) and re.search(whole, text):
            return name
    return None


def _released_texts(file: SpecFile, study: Study) -> Iterator[Text]:
    for at, text in _strings(study.spec.public(), ()):
        where, is_prose = f"{file.path}: {'.'.join(at)}", not _PROSE.isdisjoint(at)
        if at[:2] in (("exclude", "raters"), ("exclude", "withdrawn")):
            yield where, text, "reason"
        elif _AUTHORS.isdisjoint(at):
            yield where, text, "prose" if is_prose else "data"
    if template := file.spec.card.template:
        path = file.folder / template
        text = path.read_text("utf-8-sig", "replace") if path.is_file() else ""
        yield (
            str(path),
            re.sub(r"\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}", " ", text, flags=re.DOTALL),
            "prose",
        )
    for name, rows in study.tables.items():
        for column in rows.columns:
            if len(rows) and pd.api.types.is_string_dtype(rows[column]):
                text = "\n".join(rows[column].dropna().unique())
                yield (
                    f"the column {column} of the table {name}",
                    text,
                    "prose"
                    if column == "round" or (name, column) == ("comments", "text")
                    else "data",
                )


def _strings(value: Any, at: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(value, str):
        yield at, value
    elif isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _strings(inner, (*at, str(key)))
