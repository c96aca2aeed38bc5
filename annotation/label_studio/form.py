"""The form that raters see: Label Studio's config, the tasks' data, and the instructions."""

import html
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, SubElement, fromstring, indent, tostring

from venire._util.hashing import fingerprint
from venire.annotation.assignments.needs import Item
from venire.annotation.assignments.task_text import caption_of, code_of, points, wordings
from venire.specs.questions import Question
from venire.specs.spec import Spec
from venire.workspace.records.annotation import RatingTask

# A row of keys for each question, lying as its answers do.
_DIGITS, _LETTERS = "1234567890", ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_NO_KEY = "f19"  # left to itself, Label Studio deals out whatever keys remain
_HINTS = {
    "en": "Click an answer or press its key. Ctrl+Enter (⌘+Enter on a Mac) submits.",
    "zh": "点击选项，或按选项下方的按键。按 Ctrl+Enter（Mac 上为 ⌘+Enter）或点击 Submit 提交；"
    "Skip 表示跳过。",
}
_REQUIRED = {"en": "Please answer question {}.", "zh": "请回答第 {} 题。"}
# Label Studio reads `$5` as a variable, and XML can hold no control characters.
_UNSAFE = re.compile(r"[$\x00-\x1f\ufffe\uffff]")
_LOOKS = ("Style", "View")
_MEANING = ("name", "toName", "value", "alias", "html", "choice", "min", "max", "defaultValue")


class Form:
    """The form of one language. Words that a config would garble travel in each task's data."""

    def __init__(self, spec: Spec, language: str) -> None:
        self._spec, self._language = spec, language
        self._constants: dict[str, str] = {}
        self._free_keys = [_DIGITS, *_LETTERS]
        page = Element("View", className="venire")
        SubElement(page, "Style").text = Path(__file__).with_name("form.css").read_text("utf-8")
        picture = SubElement(page, "View", className="picture")
        plain = dict.fromkeys(("zoomControl", "rotateControl", "brightnessControl"), "false")
        SubElement(picture, "Image", plain, name="_image", value="$image", maxWidth="100%")
        questions = SubElement(page, "View", className="questions")
        for number, (name, question) in enumerate(spec.questions.items(), 1):
            self._ask(SubElement(questions, "View", className="question"), number, name, question)
        if language in _HINTS:
            SubElement(
                SubElement(questions, "View", className="aside"), "Header", value=_HINTS[language]
            )
        indent(page)
        self.config = tostring(page, encoding="unicode")

    @property
    def instructions(self) -> str:
        """As HTML, which is how Label Studio shows them."""
        text = self._spec.annotation.instructions.get(self._language, "")
        return "".join(f"<p>{html.escape(line)}</p>" for line in text.splitlines() if line.strip())

    def data(
        self, tasks: Sequence[RatingTask], items: Mapping[str, Item], addresses: Mapping[str, str]
    ) -> list[dict[str, str]]:
        """All that the server learns of each task. `addresses` are by image hash."""
        listed = []
        for task in tasks:
            item = items[task.item_id]
            asked = wordings(self._spec, task, item).values()
            texts = {f"text_{number}": wording for number, wording in enumerate(asked, 1)}
            image = addresses[item["image"]]
            listed.append({"item": task.id, "image": image, **texts, **self._constants})
        return listed

    def _ask(self, parent: Element, number: int, name: str, question: Question) -> None:
        SubElement(parent, "Header", value=f"$text_{number}")
        warning = _REQUIRED.get(self._language, _REQUIRED["en"]).format(number)
        common = {"name": name, "toName": "_image", "required": "true", "requiredMessage": warning}
        values = points(question)
        if not values:
            low, high = (code_of(question, end) for end in question.span)
            marks = sorted({*question.span, *question.labels_in(self._language)})
            legend = " … ".join(caption_of(question, self._language, mark) for mark in marks)
            SubElement(
                SubElement(parent, "View", className="aside"), "Header", value=self._text(legend)
            )
            step = {"step": f"{question.step:.10g}"} if question.step else {}
            SubElement(parent, "Number", common | step, min=low, max=high)
            return
        choices = SubElement(parent, "Choices", common, choice="single-radio", showInline="true")
        keys = self._keys(values)
        if not keys:
            parent.set("className", "question keyless")
        for place, value in enumerate(values):
            caption = self._text(caption_of(question, self._language, value))
            key = {"hotkey": keys[place] if keys else _NO_KEY}
            SubElement(choices, "Choice", key, value=caption, alias=code_of(question, value))

    def _keys(self, values: list[float]) -> str:
        """Digits only where each is the answer that it gives: `1` must never mean -2."""
        digits_fit = values == list(range(1, len(values) + 1))
        for row in self._free_keys:
            if len(row) >= len(values) and (row != _DIGITS or digits_fit):
                self._free_keys = self._free_keys[self._free_keys.index(row) + 1 :]
                return row
        return ""

    def _text(self, words: str) -> str:
        if not _UNSAFE.search(words):
            return words
        key = f"label_{len(self._constants) + 1}"
        self._constants[key] = words
        return f"${key}"


def meaning_of(config: str) -> str:
    """A hash of what a config asks and stores. Layout and style play no part."""
    try:
        tags = [tag for tag in fromstring(config).iter() if tag.tag not in _LOOKS]
    except ParseError:
        return ""
    return fingerprint([[tag.tag, *map(tag.get, _MEANING)] for tag in tags])
