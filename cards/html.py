"""HTML pages from templates, with everything escaped."""

from functools import cache

import jinja2

from venire.cards import phrases, plots
from venire.cards.markdown import TEMPLATES
from venire.core.errors import some
from venire.core.wording import counted, joined, sentence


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
        "counted": counted,
        "joined": joined,
        "sentence": sentence,
        "some": some,
    }
    environment.globals |= {"phrases": phrases, "plots": plots}
    return environment
