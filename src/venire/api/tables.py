"""Any table of a study or a release, whether or not its gates pass."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from venire._util.errors import InputError, did_you_mean
from venire._util.files import atomic_write
from venire.merge.recovery import recover_answers
from venire.publish.manifest import MANIFEST, SPEC
from venire.publish.reader import open_release
from venire.publish.statistics import with_consensus
from venire.readers.table import write_csv
from venire.specs.loader import load_spec
from venire.study.assemble import assemble_study
from venire.study.content_kind import content_kinds
from venire.study.judgment_status import current_judgments
from venire.tables.schemas import table_names
from venire.validation.images.measures_table import with_measures
from venire.workspace.dry_run import dry_run_of
from venire.workspace.store import LEDGER, open_workspace


def read_study_table(location: Path, name: str) -> pd.DataFrame:
    """It only reads, so it works while another command runs."""
    content_kinds()  # each brings its table
    if name not in table_names():
        raise InputError(f"There is no table '{name}'.", fix=did_you_mean(name, table_names()))
    if (location / MANIFEST).is_file():
        return open_release(location).study.tables[name]
    if (location / "workspace" / LEDGER).is_file() and not any(location.glob("*.y*ml")):
        # Judgments on a release are kept in a folder with no spec.
        with open_workspace(location / "workspace", write=False) as workspace:
            return workspace.table(name)
    file = load_spec(location)
    with open_workspace(file.workspace, write=False) as stored, dry_run_of(stored) as workspace:
        recover_answers(workspace)
        study = assemble_study(file, workspace, as_last_built=True)
        if name == "judgments":  # of every judge, and not only the baselines
            rows = current_judgments(study.spec, study.tables, workspace.table(name))
            return rows.reset_index(drop=True)
        if name == "measures":
            study = with_measures(study, workspace)
        return with_consensus(study) if name == "items" else study.tables[name]


def refuse_inside_release(path: Path) -> None:
    if any(
        (folder / MANIFEST).is_file() and (folder / SPEC).is_file()
        for folder in path.resolve().parents
    ):
        raise InputError("A release never changes.", str(path), "Choose a place outside it.")


def write_table_file(rows: pd.DataFrame, path: Path) -> None:
    refuse_inside_release(path)
    suffix = path.suffix.lower()
    if suffix == ".csv":
        write_csv(rows, path)
    elif suffix == ".parquet":
        atomic_write(path, rows.to_parquet(index=False))
    elif suffix == ".jsonl":
        atomic_write(
            path, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in as_records(rows))
        )
    else:
        fix = "End its name in .csv, .parquet or .jsonl."
        raise InputError(f"A table cannot be written as '{path.suffix}'.", str(path), fix)


def as_records(rows: pd.DataFrame) -> list[dict[str, Any]]:
    """As JSON data, with every digit of a number, and None for a missing value."""
    return list(pa.Table.from_pandas(rows, preserve_index=False).to_pylist())
