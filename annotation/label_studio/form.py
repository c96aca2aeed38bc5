"""The form that raters see: Label Studio's config, the tasks' data, and the instructions."""

import html
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, SubElement, fromstring, indent, tostring

from venire._util.hashing import fingerprint
from venire.annotation.assignments.round_state import RoundState
from venire.annotation.assignments.task_text import (
    answer_code,
    answer_options,
    answer_points,
    hotkeys,
    text_as_html,
)
from venire.annotation.assignments.tasks import Assignment
from venire.annotation.site_text import BUILT_IN, filled, words_in
from venire.specs.questions import Question
from venire.study.item_parts import ItemPart
from venire.workspace.records.annotation import RatingTask

_NO_KEY = "f19"  # left to itself, Label Studio assigns whatever keys remain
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
        self._keys, self._words = hotkeys(spec.questions), words_in(spec.annotation, language)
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
        _add_aside(questions, "$progress")
        for number, (name, question) in enumerate(spec.questions.items(), 1):
            self._add_question(questions, number, name, question)
        if hint := self._words.get("label_studio"):
            _add_aside(questions, self._safe_text(hint))
        indent(page)
        self.config = tostring(page, encoding="unicode")
        lines = filter(str.strip, spec.annotation.instructions.get(language, "").splitlines())
        self.instructions = "".join(f"<p>{html.escape(line)}</p>" for line in lines)

    def queue_data(self, queue: Assignment, image_urls: Mapping[str, str]) -> list[dict[str, str]]:
        """All that the server learns of each task. `image_urls` are by image hash."""
        counter, total = (
            self._words.get("progress", "{number} / {total}"),
            queue.done + len(queue.tasks),
        )
        return [
            self._task_data(task, image_urls) | {"progress": filled(counter, number=n, total=total)}
            for n, task in enumerate(queue.tasks, queue.done + 1)
        ]

    def _task_data(self, task: RatingTask, image_urls: Mapping[str, str]) -> dict[str, str]:
        texts = {f"text_{n}": text for n, text in enumerate(self._state.texts(task).values(), 1)}
        parts = self._state.parts(task)
        if self._state.only_images:
            shown = {"image": image_urls[str(parts[0].image)]}
        else:
            shown = {"parts": self._parts_html(parts, image_urls)}
        return {"item": task.id, **shown, **texts, **self._constants}

    def _parts_html(self, parts: Sequence[ItemPart], image_urls: Mapping[str, str]) -> str:
        headings = self._words | {"response_1": "1", "response_2": "2"}
        boxes = []
        for part in parts:
            inner = f"<b>{html.escape(headings[part.name])}</b>" if part.name in headings else ""
            inner += f'<img src="{html.escape(image_urls[part.image])}">' if part.image else ""
            text = text_as_html(part.text or "")
            inner += f"<pre>{text}</pre>" if text else ""
            boxes.append(f'<div class="part {part.name}">{inner}</div>')
        return f'<div class="parts">{"".join(boxes)}</div>'

    def _add_question(self, questions: Element, number: int, name: str, question: Question) -> None:
        parent = SubElement(questions, "View", className="question")
        SubElement(parent, "Header", value=f"$text_{number}")
        if question.optional and (word := self._words.get("optional")):
            _add_aside(parent, self._safe_text(f"({word})"))
        warning = filled(self._words.get("required", BUILT_IN["en"]["required"]), number=number)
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
        keys = self._keys.get(name)
        parent.set(
            "className", "question" + " keyless" * (not keys) + " scale" * bool(question.scale)
        )
        for place, (code, caption) in enumerate(options):
            key = {"hotkey": keys[place] if keys else _NO_KEY}
            SubElement(choices, "Choice", key, value=self._safe_text(caption), alias=code)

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
