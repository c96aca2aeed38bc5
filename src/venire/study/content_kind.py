"""The extension point for kinds of content. Each stage loops over the kinds, and names none."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

import pandas as pd

from venire._util.hashing import fingerprint
from venire.specs.loader import SpecFile
from venire.specs.spec import Spec
from venire.tables.content import ContentTable
from venire.tables.schemas import register_table
from venire.workspace.store import Workspace

if TYPE_CHECKING:
    from venire.builders.build_result import BuildResult, TablePlan
    from venire.cards.thumbnails import ImageUrls
    from venire.judges.task import JudgeTask
    from venire.providers.cluster import Cluster
    from venire.validation.gates.gate_result import Gate

_KINDS: dict[str, ContentKind] = {}


@dataclass(frozen=True)
class ContentKind:
    """All that is particular to one kind of thing that is rated or judged.

    Attributes:
        table: Its name, schema, id column and image columns.
        description: What one row is, for the card.
        shown: The columns that a judge is shown. Their hash is stored with each judgment, which
            stops counting when they change, so they can never be renamed or reordered. Where more
            than columns is shown, a function from the spec and the rows to each id's hash.
        plan: Counts the rows and their cost, and makes nothing.
        build: Gives the rows, making what is missing for at most `limit` new groups. It stores
            its images in the workspace, and raises `InputError` for a fault in the user's input.
        gates: They run on every study, also where its table is empty.
        judge_tasks: What `venire judge` can ask about its rows.
        card_section: Its section of the dataset card, as Markdown, given rows and a way to
            include images. Use `render_markdown`, which escapes users' text.
        card_footnote: Markdown that follows all sections, once however many kinds share it.
        page_section: Likewise its HTML for the report, or with True for the review page.
    """

    table: ContentTable
    description: str
    shown: tuple[str, ...] | Callable[[Spec, pd.DataFrame], dict[str, str]]
    plan: Callable[[SpecFile, Workspace], TablePlan]
    build: Callable[[SpecFile, Workspace, int | None, Cluster | None], BuildResult]
    gates: tuple[Gate, ...] = ()
    judge_tasks: tuple[JudgeTask, ...] = ()
    card_section: Callable[[pd.DataFrame, ImageUrls], str] | None = None
    card_footnote: str = ""
    page_section: Callable[[pd.DataFrame, ImageUrls, bool], str] | None = None

    def shown_hashes(self, spec: Spec, rows: pd.DataFrame) -> dict[str, str]:
        """By id, the hash that a judgment of each row carries as `shown`."""
        if callable(self.shown):
            return self.shown(spec, rows)
        cells = rows[[self.table.id, *self.shown]].itertuples(index=False)
        return {row_id: fingerprint(*shown) for row_id, *shown in cells}


def register_kind(kind: ContentKind) -> None:
    """Add a kind of content to every command that runs in this process.

    Args:
        kind: It comes after those that are registered already.

    Raises:
        ValueError: Another kind has its name.
    """
    if kind.table.name in content_kinds():
        raise ValueError(f"There is a kind of content called '{kind.table.name}' already.")
    register_table(kind.table)
    _KINDS[kind.table.name] = kind


def content_kinds() -> dict[str, ContentKind]:
    """Every kind, by the name of its table."""
    if not _KINDS:
        # They draw on every stage above this one, so they are loaded by name, as plug-ins are.
        built_in: tuple[ContentKind, ...] = import_module("venire.content_kinds").BUILT_IN
        _KINDS.update({kind.table.name: kind for kind in built_in})
    return _KINDS
