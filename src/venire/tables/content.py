"""The tables of things to be rated or judged."""

from dataclasses import dataclass

import pandera.pandas as pa


@dataclass(frozen=True)
class ContentTable:
    """How one kind of content is stored.

    Attributes:
        name: A plural, which also names its config in a release.
        schema: Beside its own columns it has `group_id` and `split`.
        id: The column of ids. They must differ from those of every other content table.
        images: The columns that hold hashes in a workspace, and images in a release.
        tasks: The values of the judgments table's `task` whose `item_id` points into it.
    """

    name: str
    schema: pa.DataFrameSchema
    id: str
    images: tuple[str, ...] = ()
    tasks: tuple[str, ...] = ()

    @property
    def noun(self) -> str:
        """What one row is called."""
        return self.name.removesuffix("s")


CONTENT: dict[str, ContentTable] = {}  # by name; filled by `register_table`
