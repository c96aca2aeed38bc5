"""Write a release: a folder that stands alone and never changes."""

import re
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import pyarrow.parquet as pq

from venire._util.errors import InputError, VenireError
from venire._util.files import atomic_write, temporary_folder
from venire._util.hashing import file_digest
from venire.cards.dataset.card import card_files
from venire.cards.dataset.croissant import CROISSANT, croissant
from venire.publish.manifest import (
    FORMAT,
    MANIFEST,
    SPEC,
    Manifest,
    as_json,
    files_in,
    hash_files,
    read_manifest,
    sealed,
)
from venire.publish.shards import write_table
from venire.publish.statistics import consensus_columns, stated_statistics
from venire.specs.loader import SpecFile
from venire.study.study import Study
from venire.tables.schemas import table_names
from venire.validation.gates.gate_result import GateResult
from venire.validation.gates.registry import method_version
from venire.validation.images import MEASURES_VERSION
from venire.workspace.pseudonyms import pseudonyms
from venire.workspace.store import Workspace

_WRITER = {"venire", "methods"}  # the keys of a manifest that describe no content


def write_release(
    file: SpecFile, workspace: Workspace, study: Study, gates: Sequence[GateResult]
) -> Path:
    """Write the release beside the spec. If its version exists, it must be the very same."""
    spec = study.spec
    _check_anonymity(file, workspace, study)
    target = file.folder / "releases" / f"{spec.name}-{spec.version}"
    with temporary_folder(target) as temporary:
        _write_files(temporary, file, workspace, study, gates)
        if not target.exists():
            temporary.rename(target)
        elif not _same_release(target, temporary):
            raise InputError(
                f"Version {spec.version} is already released, with other content, in {target}.",
                where=file.where("version"),
                fix="Raise `version`. If nobody has that release yet, you may delete it instead.",
            )
    return target


def _same_release(old: Path, new: Path) -> bool:
    """Whether their files are the same, whichever venire and method version wrote them."""
    try:
        manifests = [read_manifest(one).model_dump(exclude=_WRITER) for one in (old, new)]
    except VenireError:
        return False
    files = [name for name in files_in(old) if name != MANIFEST]
    return manifests[0] == manifests[1] and hash_files(old, files) == manifests[1]["files"]


def _write_files(
    folder: Path, file: SpecFile, workspace: Workspace, study: Study, gates: Sequence[GateResult]
) -> None:
    frames = {**study.tables, "items": study.items.join(consensus_columns(study), on="item_id")}
    tables = {
        name: write_table(name, frames[name], workspace, folder)
        for name in table_names()
        if len(frames[name])
    }
    for path, data in ({SPEC: study.spec.public()} | stated_statistics(study, gates)).items():
        atomic_write(folder / path, as_json(data))
    template = file.folder / file.spec.card.template if file.spec.card.template else None
    for path, content in card_files(study, gates, tables, workspace.get, template).items():
        atomic_write(folder / path, content)
    hashes = hash_files(folder, files_in(folder))
    schemas = {name: pq.read_schema(min((folder / name).iterdir())) for name in tables}
    metadata = atomic_write(folder / CROISSANT, as_json(croissant(study, tables, schemas, hashes)))
    manifest = Manifest(
        format=FORMAT,
        name=study.spec.name,
        version=study.spec.version,
        venire=version("venire"),
        measures=MEASURES_VERSION,
        methods=method_version(),
        simulated=study.simulated,
        tables=tables,
        files=hashes | {CROISSANT: file_digest(metadata)},
    )
    atomic_write(folder / MANIFEST, sealed(manifest.model_dump()))


def _check_anonymity(file: SpecFile, workspace: Workspace, study: Study) -> None:
    """No text may hold a rater's email, and none that is about raters their name or id."""
    spec = study.spec
    texts = [
        *spec.exclude.raters.values(),
        *spec.exclude.items.values(),
        *(waiver.reason for waiver in spec.waivers),
        *(pool.description or "" for pool in spec.pools.values()),
    ]
    people = {who for (_, who), alias in pseudonyms(workspace).items() if who != alias}
    people |= {member for pool in spec.pools.values() for member in pool.members}
    reasons, whole = " ".join(texts).casefold(), as_json(spec.public()).casefold()
    # Ids like `A`, `12` or `r3` name nobody, and would be found in any text.
    for who in sorted(who for who in people if sum(map(str.isalpha, who)) > 2):
        name, written = who.casefold(), whole if "@" in who else reasons
        if name in written and re.search(rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", written):
            raise InputError(
                f"A text in the spec names the rater '{who}', and would be released.",
                where=str(file.path),
                fix="Use their pseudonym, from workspace/raters.csv, or reword it.",
            )
