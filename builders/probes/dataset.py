"""What both edits of a dataset share: its usable rows, and the note on the yield."""

from collections import Counter
from dataclasses import dataclass, replace

from venire._util.text import pluralize
from venire.builders.build_result import BuildResult
from venire.builders.question_rows import SourceRow, read_dataset
from venire.specs.dataset_probes import DatasetProbes
from venire.specs.loader import SpecFile
from venire.tables import Outcome
from venire.workspace.store import Workspace

AT = ("probes", "dataset")
SOURCE = "dataset"


@dataclass(frozen=True)
class DatasetRows:
    usable: list[SourceRow]  # each with an image, a question and an answer
    dropped: list[Outcome]
    notes: tuple[str, ...]

    def finished(self, result: BuildResult) -> BuildResult:
        """With the rows that were dropped here, and a note on what became of all."""
        outcomes = (*self.dropped, *result.outcomes)
        built = {row["probe_id"] for row in result.rows}
        last = {one.id: one.outcome for one in result.outcomes if one.id not in built}
        reasons = Counter([*(one.outcome for one in self.dropped), *last.values()])
        skipped = ", ".join(f"{n:,} {why.replace('_', ' ')}" for why, n in reasons.most_common())
        rows = pluralize(len(self.usable) + len(self.dropped), "row")
        note = f"Of the dataset's {rows}, {len(built):,} gave a probe."
        note += f" The others: {skipped}." * bool(skipped)
        return replace(result, outcomes=outcomes, notes=(*self.notes, note, *result.notes))


def dataset_rows(
    file: SpecFile, dataset: DatasetProbes, workspace: Workspace, *, store_images: bool
) -> DatasetRows:
    source = read_dataset(file, dataset, AT, workspace, store_images=store_images)
    usable: dict[str, SourceRow] = {}
    dropped, unreadable = [], []
    for row in source.rows:
        if not row.image:
            dropped.append(Outcome("probes", row.id, "unreadable_image"))
            unreadable.append(f"Cannot use the image of {row.where}. {row.image_error}".strip())
        elif not (row.question and row.answers):
            dropped.append(Outcome("probes", row.id, "no_question_or_answer"))
        elif usable.setdefault(row.id, row) is not row:
            dropped.append(Outcome("probes", row.id, "duplicate"))
    return DatasetRows(list(usable.values()), dropped, (*source.notes, *unreadable[:3]))
