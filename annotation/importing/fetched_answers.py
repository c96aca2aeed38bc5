"""Import of the answers that a back end has fetched."""

from collections import Counter
from collections.abc import Sequence

from venire.annotation.assignments.tasks import record_answered
from venire.annotation.backend import RoundAnswers
from venire.annotation.importing.rating_files import ImportResult, import_rows
from venire.specs.loader import SpecFile
from venire.workspace.records.annotation import TASKS
from venire.workspace.store import Workspace

_COUNTS = ("added", "already_there", "stale", "overwritten", "replaced", "partial")


def import_answers(
    file: SpecFile, workspace: Workspace, fetched: Sequence[RoundAnswers]
) -> ImportResult:
    """Import these rounds in one transaction, and sum their counts."""
    results, tasks = [], workspace.records(TASKS)
    with workspace.transaction():
        for answers in fetched:
            blank = {name: "" for name in ("pool", "flag") if name not in answers.ratings.rows}
            # Marked like an export's, the rows are authorized, and faulty ones are set aside.
            read = answers.ratings.having(label_studio=True, **blank)
            results.append(
                import_rows(file, workspace, read, answers.round, answers.originals, pulled=True)
            )
            record_answered(workspace, {key: () for key in answers.closed if key in tasks})
    notes = [note for result in results for note in result.notes]
    notes += [note for answers in fetched for note in answers.notes]
    return ImportResult(
        table="ratings",
        round=", ".join(result.round for result in results),
        set_aside=dict(sum((Counter(result.set_aside) for result in results), Counter[str]())),
        notes=tuple(dict.fromkeys(notes)),
        **{name: sum(getattr(result, name) for result in results) for name in _COUNTS},
    )
