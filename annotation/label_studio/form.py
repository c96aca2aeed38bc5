"""The form that raters see: Label Studio's config, the tasks' data, and the instructions."""

import html
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, SubElement, fromstring, indent, tostring

from venire._util.hashing import fingerprint
from venire.annotation.assignments.round_state import RoundState
from venire.annotation.assignments.task_text import answer_code, answer_options, answer_points
from venire.specs.questions import Question
from venire.study.item_parts import ItemPart
from venire.workspace.records.annotation import RatingTask

# A row of keys for each question, lying as its answers do.
_DIGITS, _LETTERS = "1234567890", ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_NO_KEY = "f19"  # left to itself, Label Studio assigns whatever keys remain
_HINTS = {
    "en": "Click an answer or press its key. Ctrl+Enter (⌘+Enter on a Mac) submits.",
    "zh": "点击选项，或按选项下方的按键。按 Ctrl+Enter（Mac 上为 ⌘+Enter）或点击 Submit 提交；"
    "Skip 表示跳过。",
}
_HEADINGS = {
    "en": {"prompt": "Prompt", "response": "Response"},
    "zh": {"prompt": "输入", "response": "回答"},
}
# Markdown's code blocks and table rows, whose columns line up only in a fixed-width font.
_FIXED_WIDTH = re.compile(r"^```.*?(?:^```|\Z)|^\|[^\n]*", re.MULTILINE | re.DOTALL)
_REQUIRED = {"en": "Please answer question {}.", "zh": "请回答第 {} 题。"}
# Label Studio reads `$5` as a variable, and XML can hold no control characters.
_UNSAFE = re.compile(r"[$\x00-\x1f\ufffe\uffff]")
_LAYOUT_TAGS = ("Style", "View")
_HASHED = ("name", "toName", "value", "alias", "html", "choice", "min", "max", "defaultValue")


class LabelingForm:
    """The form of one pool. Words that a config would garble travel in each task's data."""

    def __init__(self, state: RoundState, pool: str) -> None:
        spec, language = state.spec, state.language(pool)
        self._state, self._language = state, language
        self._constants: dict[str, str] = {}
        self._free_keys = [_DIGITS, *_LETTERS]
        page = Element("View", className="venire" if state.only_images else "venire with-parts")
        SubElement(page, "Style").text = Path(__file__).with_name("form.css").read_text("utf-8")
        if state.only_images:
            self._target, image = "_image", SubElement(page, "View", className="picture")
            plain = dict.fromkeys(("zoomControl", "rotateControl", "brightnessControl"), "false")
            SubElement(image, "Image", plain, name=self._target, value="$image", maxWidth="100%")
        else:
            # One tag for all parts, because a config is fixed and items differ in which they have.
            self._target, inline = "_parts", {"inline": "true", "selectionEnabled": "false"}
            SubElement(page, "HyperText", inline, name=self._target, value="$parts")
        questions = SubElement(page, "View", className="questions")
        for number, (name, question) in enumerate(spec.questions.items(), 1):
            self._add_question(questions, number, name, question)
        if language in _HINTS:
            _add_aside(questions, _HINTS[language])
        indent(page)
        self.config = tostring(page, encoding="unicode")
        lines = filter(str.strip, spec.annotation.instructions.get(language, "").splitlines())
        self.instructions = "".join(f"<p>{html.escape(line)}</p>" for line in lines)

    def task_data(self, task: RatingTask, image_urls: Mapping[str, str]) -> dict[str, str]:
        """All that the server learns of a task. `image_urls` are by image hash."""
        texts = {f"text_{n}": text for n, text in enumerate(self._state.texts(task).values(), 1)}
        parts = self._state.parts(task)
        if self._state.only_images:
            shown = {"image": image_urls[str(parts[0].image)]}
        else:
            shown = {"parts": self._parts_html(parts, image_urls)}
        return {"item": task.id, **shown, **texts, **self._constants}

    def _parts_html(self, parts: Sequence[ItemPart], image_urls: Mapping[str, str]) -> str:
        headings = _HEADINGS.get(self._language, {}) | {"response_1": "1", "response_2": "2"}
        boxes = []
        for part in parts:
            inner = f"<b>{headings[part.name]}</b>" if part.name in headings else ""
            inner += f'<img src="{html.escape(image_urls[part.image])}">' if part.image else ""
            text = _FIXED_WIDTH.sub(r"<code>\g<0></code>", html.escape(part.text or ""))
            inner += f"<pre>{text}</pre>" if text else ""
            boxes.append(f'<div class="part {part.name}">{inner}</div>')
        return f'<div class="parts">{"".join(boxes)}</div>'

    def _add_question(self, questions: Element, number: int, name: str, question: Question) -> None:
        parent = SubElement(questions, "View", className="question")
        SubElement(parent, "Header", value=f"$text_{number}")
        warning = _REQUIRED.get(self._language, _REQUIRED["en"]).format(number)
        common = {"name": name, "toName": self._target}
        common |= {} if question.optional else {"required": "true", "requiredMessage": warning}
        if question.free_text:
            once = {
                "rows": "3",
                "maxSubmissions": "1",
                "editable": "true",
                "showSubmitButton": "false",
            }
            SubElement(parent, "TextArea", common | once)
            return
        values, options = answer_points(question), answer_options(question, self._language)
        if not values:
            low, high = (answer_code(question, end) for end in question.span)
            _add_aside(parent, self._safe_text(" … ".join(caption for _, caption in options)))
            step = {"step": f"{question.step:.10g}"} if question.step else {}
            SubElement(parent, "Number", common | step, min=low, max=high)
            return
        choices = SubElement(parent, "Choices", common, choice="single-radio", showInline="true")
        keys = self._hotkeys(values, digits=not question.compare)
        if not keys:
            parent.set("className", "question keyless")
        for place, (code, caption) in enumerate(options):
            key = {"hotkey": keys[place] if keys else _NO_KEY}
            SubElement(choices, "Choice", key, value=self._safe_text(caption), alias=code)

    def _hotkeys(self, values: list[float], digits: bool) -> str:
        """Digits only where each is the answer that it gives: `1` must never mean -2."""
        digits_fit = digits and values == list(range(1, len(values) + 1))
        for row in self._free_keys:
            if len(row) >= len(values) and (row != _DIGITS or digits_fit):
                self._free_keys = self._free_keys[self._free_keys.index(row) + 1 :]
                return row
        return ""

    def _safe_text(self, words: str) -> str:
        if not _UNSAFE.search(words):
            return words
        key = f"label_{len(self._constants) + 1}"
        self._constants[key] = words
        return f"${key}"


def _add_aside(parent: Element, text: str) -> None:
    SubElement(SubElement(parent, "View", className="aside"), "Header", value=text)


def config_hash(config: str) -> str:
    """A hash of what a config asks and stores. Layout and style play no part."""
    try:
        tags = [tag for tag in fromstring(config).iter() if tag.tag not in _LAYOUT_TAGS]
    except ParseError:
        return ""
    return fingerprint([[tag.tag, *map(tag.get, _HASHED)] for tag in tags])
