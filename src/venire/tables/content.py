"""The tables of things to be rated or judged."""

from dataclasses import dataclass

import pandas as pd
import pandera.pandas as pa


@dataclass(frozen=True)
class ContentTable:
    """How one kind of content is stored.

    Attributes:
        name: A plural, which also names its config in a release.
        schema: Beside its own columns it has `group_id` and `split`.
        id: The column of ids. They must differ from those of every other content table.
        images: The columns that hold hashes in a workspace, and images in a release. A table
            may lack one, or leave it empty in some rows, where its schema allows that.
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

    def image_columns(self, rows: pd.DataFrame) -> list[str]:
        """Those that some row fills."""
        return [name for name in self.images if name in rows and rows[name].notna().any()]

    def image_cells(self, rows: pd.DataFrame) -> pd.DataFrame:
        """A row for each image: `id`, `column` and `hash`, under its own row's label."""
        cells = rows.melt(self.id, self.image_columns(rows), "column", "hash", ignore_index=False)
        return cells.rename(columns={self.id: "id"}).dropna(subset="hash")


CONTENT: dict[str, ContentTable] = {}  # by name; filled by `register_table`
