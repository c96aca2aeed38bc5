"""Take ratings and norms into the workspace: all of a file, or none of it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from venire.annotation.files import Layout, RatingFile, Source, is_norms, read_norms, read_ratings
from venire.annotation.files.result import combine
from venire.annotation.matching import Problems, match_rows
from venire.annotation.merging import Merged, merge_norms, merge_ratings
from venire.core.errors import InputError
from venire.core.files import fingerprint
from venire.core.raters import pseudonyms
from venire.core.reading import write_csv
from venire.core.tables import Outcome, outcomes_table
from venire.core.workspace import Workspace
from venire.specs.built import built_items, known_versions, record_versions
from venire.specs.loader import SpecFile
from venire.specs.shown import shown_now
from venire.specs.spec import MAIN_ROUND, is_simulated


@dataclass(frozen=True)
class Imported:
    """What an import did."""

    table: str  # "ratings" or "norms"
    round: str
    added: int
    already_there: int
    stale: int  # of those added: kept, but of an earlier version of their item
    set_aside: dict[str, int]  # by reason
    notes: tuple[str, ...]


def import_files(
    file: SpecFile, workspace: Workspace, sources: Sequence[Source], layout: Layout, round_name: str
) -> Imported:
    layout = replace(layout, questions=tuple(file.spec.questions))
    paths = [source.data for source in sources if not isinstance(source.data, pd.DataFrame)]
    kinds = {is_norms(path, layout) for path in paths}
    if True in kinds and (False in kinds or len(paths) < len(sources)):
        fix = "Import the norms and the ratings one after the other."
        raise InputError("Some of these files hold norms, and others single ratings.", fix=fix)
    if True in kinds:
        named = [replace(layout, pool_name=source.pool or layout.pool_name) for source in sources]
        read = combine([read_norms(path, own) for path, own in zip(paths, named, strict=True)])
    else:
        read = read_ratings(sources, layout)
    originals = {
        "/".join(path.resolve().parts[-2:]): workspace.put(path.read_bytes()) for path in paths
    }
    return import_rows(file, workspace, read, round_name, originals)


def import_rows(
    file: SpecFile,
    workspace: Workspace,
    read: RatingFile,
    round_name: str,
    originals: dict[str, str],
) -> Imported:
    """Import what was read. `originals` gives the stored raw files' hashes by their names."""
    spec = file.spec
    if is_simulated(round_name):
        fix = "Choose another name, such as `main` or `pilot`."
        raise InputError(f"The round '{round_name}' is kept for simulated ratings.", fix=fix)
    items = built_items(file, workspace)
    with workspace.transaction():
        record_versions(spec, items, workspace)
        problems = Problems(read)
        rows = match_rows(spec, known_versions(workspace), problems)
        rows = rows.assign(round=round_name, status="ok", simulated=False)
        merge = merge_norms if "mean" in rows else merge_ratings
        merged = merge(spec, workspace, rows, problems)
        set_aside = dict(Counter(read.set_aside) + merged.set_aside)
        _record(workspace, merged, rows, originals, set_aside)
    _write_rater_key(workspace)

    notes = list(read.notes)
    if round_name not in (spec.rounds or (MAIN_ROUND,)):
        notes.append(f"The round '{round_name}' is kept, but counts only once `rounds:` lists it.")
    stale = shown_now(spec, items, merged.added) != merged.added["shown"]
    return Imported(
        merged.table,
        round_name,
        len(merged.added),
        merged.already_there,
        int(stale.sum()),
        set_aside,
        tuple(notes),
    )


def _record(
    workspace: Workspace,
    merged: Merged,
    rows: pd.DataFrame,
    originals: dict[str, str],
    set_aside: dict[str, int],
) -> None:
    """Keep what was set aside. A longer copy of a file replaces the counts of the shorter."""
    about = [sorted(set(rows[column])) for column in ("round", "pool", "question")]
    content = fingerprint(about, sorted(originals.values()), len(rows), set_aside)
    if workspace.record("import", content) and merged.added.empty:
        return
    workspace.remember("import", {content: {"files": originals}})
    source = fingerprint(about, sorted(originals) or content)[:12]
    outcomes = workspace.table("outcomes")
    kept = outcomes[outcomes["stage"].ne("annotate") | outcomes["id"].ne(source)]
    detail = "; ".join(", ".join(names) for names in about[:2])
    new = [Outcome("annotate", source, why, detail, n) for why, n in sorted(set_aside.items())]
    workspace.save_table("outcomes", pd.concat([kept, outcomes_table(new)], ignore_index=True))


def _write_rater_key(workspace: Workspace) -> None:
    people = sorted((alias, *person) for person, alias in pseudonyms(workspace).items())
    if people:
        key = pd.DataFrame(people, columns=["pseudonym", "pool", "rater"])
        write_csv(key, workspace.root / "raters.csv")
