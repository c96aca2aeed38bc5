"""HTML pages from templates, with everything escaped."""

from collections.abc import Mapping
from functools import cache

import jinja2
import pandas as pd
from markupsafe import Markup

from venire._util.text import sentence
from venire.cards import phrases
from venire.cards.markdown import TEMPLATES, TEXT_FILTERS
from venire.cards.report import plots
from venire.cards.thumbnails import ImageUrls
from venire.study.content_kind import content_kinds


def render_html(name: str, **values: object) -> str:
    return _environment().get_template(name).render(values)


def page_sections(tables: Mapping[str, pd.DataFrame], urls: ImageUrls, reviewing: bool) -> Markup:
    """The section of each kind of content that has rows, for the report or the review page."""
    return Markup("\n").join(
        Markup(kind.page_section(tables[name], urls, reviewing))
        for name, kind in content_kinds().items()
        if kind.page_section and len(tables[name])
    )


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= TEXT_FILTERS | {"sentence": sentence}
    environment.globals |= {"phrases": phrases, "plots": plots}
    return environment
