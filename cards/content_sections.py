"""The sections that the kinds of content add to the card and to the HTML pages."""

from collections.abc import Mapping

import pandas as pd
from markupsafe import Markup

from venire.cards.markdown import Verbatim
from venire.cards.thumbnails import ImageUrls
from venire.study.content_kind import content_kinds


def card_sections(tables: Mapping[str, pd.DataFrame], urls: ImageUrls) -> Verbatim:
    kinds = {name: kind for name, kind in content_kinds().items() if len(tables[name])}
    sections = [k.card_section(tables[name], urls) for name, k in kinds.items() if k.card_section]
    footnotes = dict.fromkeys(kind.card_footnote for kind in kinds.values())
    return Verbatim("\n\n".join(text.strip() for text in (*sections, *footnotes) if text) + "\n")


def page_sections(tables: Mapping[str, pd.DataFrame], urls: ImageUrls, reviewing: bool) -> Markup:
    return Markup("\n").join(
        Markup(kind.page_section(tables[name], urls, reviewing))
        for name, kind in content_kinds().items()
        if kind.page_section and len(tables[name])
    )
