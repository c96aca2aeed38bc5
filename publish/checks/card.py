"""Holds the card to the one that venire writes from the release's own spec and rows."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from venire._util.text import abbreviate_list, contrast, join_words
from venire.cards.dataset.card import CARD, RenderedCard
from venire.cards.markdown import escape
from venire.publish.checks import Findings, Unchecked
from venire.publish.reader import Release
from venire.validation.gates.gate_result import GateResult

_FIGURES = re.compile(r"<!-- figures -->.*?<!-- end of figures -->", re.DOTALL)
# Every method version words these rows alike: their cells hold ids and numbers but no prose.
_TABLE_ROW = re.compile(r"^\| `[^`]+` \|.*\|$", re.MULTILINE)
_LICENCE = re.compile("^- Licence: .*", re.MULTILINE)
_COUNT = re.compile(r"(?<![\w.-])\d[\d,]*(?![\w-])")
_WITH_EXAMPLES = ("examples", "probes")  # an earlier card may have chosen others
_SHOWN_CHARACTERS = 90


def check_card(release: Release, card: RenderedCard, gates: Sequence[GateResult]) -> Findings:
    listed = CARD in release.manifest.files
    stated = (release.folder / CARD).read_bytes().decode(errors="replace") if listed else ""
    figures = "\n".join(_FIGURES.findall(stated))
    if not stated.startswith(card.head):
        head = "".join(stated.partition("\n---\n")[:2])
        yield f"the card's YAML head does not follow from the spec: {_changes(head, card.head)}"
    if not release.has_latest_methods:
        yield from _check_earlier_figures(release, figures, card, gates)
    elif figures != card.figures:
        yield f"the card's figures do not follow from the rows: {_changes(figures, card.figures)}"

    replaced = release.manifest.template
    if release.has_latest_methods and replaced is None:
        if (text := _text_of(stated)) != (actual := _text_of(card.text)):
            yield f"the card does not follow from the spec and rows: {_changes(text, actual)}"
        return
    absent = card.absent_blocks(stated)
    if release.has_latest_methods and (changed := [b for b in absent if b not in (replaced or ())]):
        yield f"the card's {join_words(changed)} does not follow from the spec and rows"
    counts = "\n".join(text for name, text in card.blocks.items() if name not in _WITH_EXAMPLES)
    if miscounted := _miscounted(_text_of(stated), counts):
        yield f"the card does not follow from the rows: {abbreviate_list(miscounted, 3)}"
    summary = re.escape(card.blocks["summary"].replace(_LICENCE.findall(card.text)[0], "\0", 1))
    if "summary" in absent and (
        found := re.search(summary.replace("\0", "(- Licence: .*)"), stated)
    ):
        yield f'the card does not follow from the spec: it says "{found[1]}"'
    if absent:
        yield Unchecked(
            f"the card's blocks that differ from what this venire would write: {join_words(absent)}"
        )
    elif _text_of(stated) != _text_of(card.text):
        yield Unchecked("the text that a template adds to the card")


def _check_earlier_figures(
    release: Release, figures: str, card: RenderedCard, gates: Sequence[GateResult]
) -> Findings:
    """Its numbers, and every waiver and exclusion."""
    stated, actual = (set(_TABLE_ROW.findall(text)) for text in (figures, card.figures))
    exclude = release.study.spec.exclude
    told = [gate.waiver for gate in gates if gate.waiver]
    told += [f"{name}: {why}" for name, why in (exclude.items | exclude.raters).items()]
    absent = (actual - stated) | {text for text in told if not _mentions(figures, text)}
    if wrong := sorted(stated - actual) or [f"missing {text}" for text in sorted(absent)]:
        yield f"the card's figures do not follow from the rows: {abbreviate_list(wrong, 3)}"


def _mentions(figures: str, text: str) -> bool:
    return escape(text).replace("\\", "") in figures.replace("\\", "")


def _text_of(card: str) -> str:
    """Without the YAML head and the figures."""
    return _FIGURES.sub("", card.partition("\n---\n")[2])


def _miscounted(stated: str, actual: str) -> list[str]:
    """The lines that stand in place of one of venire's, and differ from it only in a count."""
    lines, actual_lines = set(stated.splitlines()), set(actual.splitlines())
    absent = {_COUNT.sub("#", line) for line in actual_lines - lines}
    return [
        f"it says {one}" for one in sorted(lines - actual_lines) if _COUNT.sub("#", one) in absent
    ]


def _changes(stated: str, actual: str) -> str:
    """The first line that differs."""
    ours, theirs = actual.split("\n"), stated.split("\n")
    steps = SequenceMatcher(None, theirs, ours).get_opcodes()
    _, start, end, our_start, our_end = next(step for step in steps if step[0] != "equal")
    changed = theirs[start:end], ours[our_start:our_end]
    says, should = (" ".join(lines).strip() for lines in changed)
    says, should = contrast(says, should, _SHOWN_CHARACTERS)
    if not says:
        return f'it lacks "{should}"' if should else "its spacing differs"
    return f'it says "{says}", not "{should}"' if should else f'it adds "{says}"'
