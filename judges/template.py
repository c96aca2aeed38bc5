"""A user's own prompt for the rating task: a YAML file of sandboxed Jinja, with its parser."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Self

from jinja2 import StrictUndefined, Template, TemplateSyntaxError, meta, nodes
from jinja2.sandbox import SandboxedEnvironment
from pydantic import Field, model_validator

from venire._util.errors import InputError, did_you_mean
from venire._util.files import expand_home
from venire._util.text import join_words
from venire.judges.template_parser import Parser
from venire.providers.chat import ImageRef, Turn, user
from venire.specs.base import Mistake, Model, Text, check_known
from venire.specs.document import read_yaml, validated
from venire.specs.questions import Question
from venire.study.item_parts import Item, item_parts, part_columns
from venire.study.item_versions import prompt_of
from venire.tables.items import OUTPUT_COLUMNS, SHOWN_COLUMNS

FIELDS = (*SHOWN_COLUMNS, "category", "question", "first_question", "low", "high", "labels")

_PRESETS = Path(__file__).with_name("templates")
_OUTPUT_TEXTS = [text for _, text in OUTPUT_COLUMNS.values()]
_COMPARED_IMAGES = OUTPUT_COLUMNS["a"][0], OUTPUT_COLUMNS["b"][0]
_IMAGE = re.compile("\0([0-9a-f]{64})\0")  # how an image stands in the rendered text
_SINGLE_BRACES = re.compile(r"(?<![{}\w])\{([A-Za-z_]\w+)\}")  # but not LaTeX's \boxed{answer}
_RAW = re.compile(r"\{%-? *raw *-?%\}.*?\{%-? *endraw *-?%\}", re.DOTALL)
_JINJA = SandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)

Fields = Mapping[str, Any]


class TemplateFile(Model):
    system: Text | None = None
    user: Text
    parser: Parser = Parser()
    max_tokens: Annotated[int, Field(ge=1, le=100_000)] = 1024
    """Of the answer, beside any thinking."""
    retry: Text | None = None
    """Added to ask again after an unreadable reply. Without it, none is asked again."""

    @model_validator(mode="after")
    def _names_known_fields(self) -> Self:
        for key, text in (("system", self.system or ""), ("user", self.user)):
            if single := _SINGLE_BRACES.search(_RAW.sub("", text)):
                raise Mistake(f"{single[0]} is not filled in.", _how_to_fill(single[1]), key)
            try:
                used = _variables(text)
            except TemplateSyntaxError as error:
                what = f"This is no Jinja template: {error.message} (its line {error.lineno})."
                raise Mistake(
                    what, "Correct it. {% raw %} keeps braces as they are.", key
                ) from None
            for name in sorted(used):
                check_known("field", name, FIELDS, key)
        return self


@dataclass(frozen=True)
class JudgeTemplate:
    name: str
    where: str
    content: TemplateFile

    def turns(self, fields: Fields, preamble: str | None) -> tuple[Turn, ...]:
        """The images that it does not place come before the user's text."""
        system, text = self.content.system or "", self.content.user
        used = _variables(system) | _variables(text)
        if unseen := [name for name in _OUTPUT_TEXTS if fields[name] and name not in used]:
            fix = f"Add {{{{ {unseen[0]} }}}}, or choose another template."
            raise InputError(f"The template never shows {join_words(unseen)}.", self.where, fix)
        placed = used & {*_COMPARED_IMAGES}
        if len(placed) == 1 and all(map(fields.get, _COMPARED_IMAGES)):
            what = f"The template places {placed.pop()}, and not the other output's image."
            raise InputError(what, self.where, "Place both, so that their order is known.")
        system, text = (self._render(one, fields) for one in (system, text))
        if _IMAGE.search(system):
            raise InputError("A system prompt holds no image.", self.where, "Move it to `user`.")
        parts = list(_parts("\n\n".join(filter(None, (preamble, text)))))
        unplaced = [v for v in fields.values() if isinstance(v, ImageRef) and v not in parts]
        return *[Turn("system", (system,))] * bool(system), user(*unplaced, *parts)

    def check_used(self, filled: set[str]) -> None:
        """Refuse to print a field that no item has. One that stands under an `if` may be empty."""
        tree = _JINJA.parse(f"{self.content.system or ''}\n{self.content.user}")
        outputs = (node for node in tree.body if isinstance(node, nodes.Output))
        printed = {n.name for output in outputs for n in output.nodes if isinstance(n, nodes.Name)}
        if empty := sorted(printed.intersection(FIELDS) - filled):
            fix = f"These have a value: {', '.join(name for name in FIELDS if name in filled)}."
            raise InputError(f"No item has a `{empty[0]}` for the template.", self.where, fix)

    def shows(self, field: str) -> bool:
        return field in _variables(self.content.system or "") | _variables(self.content.user)

    def _render(self, text: str, fields: Fields) -> str:
        given = {k: f"\0{v.hash}\0" if isinstance(v, ImageRef) else v for k, v in fields.items()}
        try:
            return _compiled(text).render(given).strip()
        except Exception as error:  # a template may raise whatever its expressions do
            raise InputError(f"The template fails: {error}.", self.where, "Correct it.") from None


def load_template(path: Path | None) -> JudgeTemplate | None:
    """A file, or else the preset of this name."""
    if path is None:
        return None
    presets = {file.stem: file for file in _PRESETS.glob("*.yaml")}
    file = own if (own := expand_home(path)).is_file() else presets.get(str(path))
    if file is None:
        fix = f"Name a YAML file or a preset. {did_you_mean(str(path), presets)}"
        raise InputError(f"There is no template '{path}'.", "--template", fix)
    content = validated(TemplateFile, read_yaml(file), "The template has mistakes")
    return JudgeTemplate(file.stem, str(path), content)


def item_fields(item: Item, order: str | None, question: Question, language: str) -> dict[str, Any]:
    """What a template or a function may know of an item. Side a is whichever is shown first."""
    fields: dict[str, Any] = dict.fromkeys(FIELDS, "")
    for part in item_parts(item, order):
        image, text = part_columns()[part.name]
        fields |= {image: ImageRef(part.image) if part.image else "", text: part.text or ""}
    own = prompt_of(item, language)
    fields["question"] = question.wording(language, own) or ""
    fields["first_question"] = (
        own if own and own not in (fields["question"], fields["prompt"]) else ""
    )
    fields["category"] = item["category"] if isinstance(item["category"], str) else ""
    labels = question.labels_in(language)
    fields["labels"] = {question.names.get(v, f"{v:g}"): label for v, label in labels.items()}
    if question.scale:
        fields["low"], fields["high"] = (int(e) if e.is_integer() else e for e in question.span)
    return fields


def _how_to_fill(name: str) -> str:
    if name == "question":  # in most published prompts, that is the item's
        return "Write {{ prompt }} for the item's prompt, or {{ question }} for the raters' one."
    if name in FIELDS:
        return f"Write {{{{ {name} }}}}."
    return (
        f"Put your own text there, or a field like {{{{ response }}}}: {', '.join(FIELDS)}. "
        "{% raw %} keeps braces as they are."
    )


@cache
def _variables(text: str) -> set[str]:
    return meta.find_undeclared_variables(_JINJA.parse(text))


@cache
def _compiled(text: str) -> Template:
    return _JINJA.from_string(text)


def _parts(text: str) -> Iterator[str | ImageRef]:
    for position, piece in enumerate(_IMAGE.split(text)):
        if position % 2:
            yield ImageRef(piece)
        elif piece.strip():
            yield piece.strip("\n")
