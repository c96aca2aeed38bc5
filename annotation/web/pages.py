"""The site's HTML. Every page lies two folders deep, and links relatively, for any proxy path."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import quote

import jinja2
from markupsafe import Markup
from starlette.responses import HTMLResponse

from venire._util.limits import MAX_COMMENT, MAX_SHORT_TEXT
from venire.annotation.assignments.task_text import (
    answer_caption,
    answer_code,
    answer_points,
    hotkeys,
    text_as_html,
)
from venire.annotation.site_text import filled
from venire.annotation.web.content import PoolContent
from venire.annotation.web.raters import Rater, Task
from venire.annotation.web.submissions import SKIP_REASONS
from venire.specs.questions import Question

_LABELS_INSIDE = 5  # a longer scale has no room for them on a phone


@dataclass(frozen=True)
class Option:
    """One answer on offer."""

    value: str
    caption: str
    label: str  # under the number, on a scale
    key: str
    chosen: bool


def render(name: str, content: PoolContent, status: int = 200, /, **values: object) -> HTMLResponse:
    def say(key: str, **named: object) -> str:
        return filled(content.words[key], **named)

    page = _environment().get_template(name).render(content=content, say=say, **values)
    return HTMLResponse(page, status)


def ending_page(content: PoolContent, key: str, name: str, back: str | None = None) -> HTMLResponse:
    """`done`, `declined` or `screened_out`, each with its code for the panel."""
    code = url = None
    if crowd := content.crowd:
        codes = {"declined": crowd.declined_code, "screened_out": crowd.screened_out_code}
        code = codes.get(key, crowd.completion_code)
        if code and crowd.return_url:
            url = filled(crowd.return_url, code=quote(code, safe=""), id=quote(name, safe=""))
    return render("ending.html", content, key=key, code=code, return_url=url, back=back)


def task_page(rater: Rater, task: Task) -> HTMLResponse:
    language, keys = rater.content.language, hotkeys(task.form.questions)
    place = rater.place(task.position)
    questions = [
        {
            "text": task.content.texts[name],
            "spec": question,
            "given": task.answers.get(name, ""),
            "options": _options(question, language, keys.get(name, ""), task.answers.get(name)),
            "legend": _legend(question, language),
        }
        for name, question in task.form.questions.items()
    ]
    upcoming = [
        found for one in rater.open_tasks(2) if one != task.id and (found := rater.task(one))
    ]
    return render(
        "task.html",
        rater.content,
        task=task,
        questions=questions,
        number=place.before + 1,
        total=place.total,
        back=place.previous,
        upcoming=upcoming[:1],
    )


def _options(question: Question, language: str, keys: str, given: str | None) -> list[Option]:
    options, points = [], answer_points(question)
    for place, value in enumerate(points):
        code, key = answer_code(question, value), keys[place : place + 1]
        if question.names:
            shown = str(place + 1), answer_caption(question, language, value), ""
        else:
            labels = question.labels_in(language) if len(points) <= _LABELS_INSIDE else {}
            shown = code, code, labels.get(value, "")
        options.append(Option(*shown, key, code == given))
    return options


def _legend(question: Question, language: str) -> list[tuple[str, str]]:
    """The labels that the buttons have no room for, or the ends of a typed number."""
    points, labels = answer_points(question), question.labels_in(language) if question.scale else {}
    if not question.scale or 0 < len(points) <= _LABELS_INSIDE:
        return []
    values = labels if points else sorted({*question.span, *labels})
    return [(answer_code(question, value), labels.get(value, "")) for value in values]


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters["as_html"] = lambda text: Markup(text_as_html(text))
    limits = {"max_comment": MAX_COMMENT, "max_short_text": MAX_SHORT_TEXT}
    environment.globals.update(limits, skip_reasons=SKIP_REASONS)
    return environment
