"""HTML pages from templates, with everything escaped."""

from functools import cache

import jinja2

from venire._util.text import abbreviate_list, join_words, pluralize, sentence
from venire.cards import phrases
from venire.cards.markdown import TEMPLATES
from venire.cards.report import plots


def render_html(name: str, **values: object) -> str:
    return _environment().get_template(name).render(values)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "counted": pluralize,
        "joined": join_words,
        "sentence": sentence,
        "some": abbreviate_list,
    }
    environment.globals |= {"phrases": phrases, "plots": plots}
    return environment
