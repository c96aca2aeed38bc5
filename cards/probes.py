"""Probes and triplets, as the report, the review page and the card show them."""

from collections.abc import Callable

from markupsafe import Markup

from venire.cards.markdown import Verbatim
from venire.core.workspace import Workspace
from venire.specs.loader import SpecFile
from venire.validation.study import Study


def probe_section(study: Study, read_image: Callable[[str], bytes]) -> Markup:
    """For the report, with a few pictures embedded."""
    return Markup()


def probe_sheet(file: SpecFile, workspace: Workspace) -> Markup:
    """For the review page, with its pictures in `reports/pictures`."""
    return Markup()


def probe_card(
    study: Study, read_image: Callable[[str], bytes]
) -> tuple[Verbatim, dict[str, bytes]]:
    """Sections of the card, and their example pictures by path, such as `examples/a.jpg`."""
    return Verbatim(), {}
