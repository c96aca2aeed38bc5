"""Markdown from templates, in which users' text stays text."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from venire._util.errors import InputError
from venire._util.text import abbreviate_list, join_words, pluralize
from venire.cards.phrases import TWO_INTERVALS, new_raters_interval, remarks

TEMPLATES = Path(__file__).parent / "templates"
TEXT_FILTERS = {"counted": pluralize, "joined": join_words, "some": abbreviate_list}

_SPECIAL = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")
# Left unescaped where it cannot be a link, because some viewers take \[ for mathematics.
_INTERVAL = re.compile(r"\\\[(-?[\d.]+, -?[\d.]+)\\\](?![(:\\])")
# What would start a heading, a list or a rule, were the text to open a line.
_OPENER = re.compile(r"^(\d*)([#=]|[-+](?![\d.])|(?<=\d)[.)](?= |$))")


class Verbatim(str):
    """Text that is Markdown already."""


def escape(value: object) -> str:
    """One line of Markdown that shows exactly this text."""
    if isinstance(value, Verbatim):
        return value
    line = _SPECIAL.sub(r"\\\g<0>", " ".join(str(value).split()))
    return _OPENER.sub(r"\1\\\2", _INTERVAL.sub(r"[\1]", line))


def paragraphs(text: str) -> Verbatim:
    return Verbatim("\n\n".join(map(escape, re.split(r"\n\s*\n", text))))


def code(name: str) -> Verbatim:
    """For names that venire made or checked, which hold no backtick or bar."""
    return Verbatim(f"`{name}`")


def fenced(text: str, language: str) -> Verbatim:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return Verbatim(f"{fence}{language}\n{text}\n{fence}")


def render_markdown(name: str, values: Mapping[str, object], own: Path | None = None) -> str:
    """Render one of our templates, or the user's `own`, which may extend it."""
    environment = _environment()
    if own is None:
        return _tidy(environment.get_template(name).render(values))
    try:
        return _tidy(environment.from_string(own.read_text("utf-8-sig")).render(values))
    except Exception as error:  # an expression in it can fail in any way
        line = f", line {error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else ""
        fix = f'Start it with {{% extends "{name}" %}} and override blocks; see docs/releases.md.'
        raise InputError(f"The template cannot be used: {error}.", f"{own}{line}", fix) from None


def render_blocks(name: str, values: Mapping[str, object]) -> dict[str, str]:
    """By name, the text of each block of one of our templates."""
    template = _environment().get_template(name)
    context = template.new_context(dict(values))
    list(template.root_render_func(context))  # which sets the variables that blocks share
    return {key: _tidy("".join(block(context))).strip() for key, block in template.blocks.items()}


def _tidy(text: str) -> str:
    return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"


@cache
def _environment() -> SandboxedEnvironment:
    """Sandboxed, because a spec never names code to run."""
    environment = SandboxedEnvironment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        undefined=jinja2.StrictUndefined,
        finalize=escape,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"paragraphs": paragraphs, "code": code, "fenced": fenced}
    environment.filters |= {"remarks": remarks, "verbatim": Verbatim, **TEXT_FILTERS}
    environment.filters["new_raters"] = new_raters_interval
    environment.globals["two_intervals"] = TWO_INTERVALS
    return environment
