"""Write a release: a folder that stands alone and never changes."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from venire._util.errors import InputError, VenireError
from venire._util.files import atomic_write, temporary_folder
from venire._util.hashing import file_digest
from venire._util.images import thumbnail
from venire.cards.dataset.card import CARD, render_card
from venire.cards.dataset.croissant import croissant_files
from venire.publish.anonymity import check_anonymity
from venire.publish.manifest import (
    FORMAT,
    GIT_ATTRIBUTES,
    MANIFEST,
    NO_TEXT_FILES,
    SPEC,
    Manifest,
    as_json,
    files_in,
    hash_files,
    read_manifest,
    sealed,
)
from venire.publish.shards import read_schemas, write_table
from venire.publish.statistics import stated_statistics, with_consensus
from venire.specs.loader import SpecFile
from venire.study.study import Study
from venire.tables.schemas import table_names
from venire.validation.gates.gate_result import GateResult
from venire.validation.gates.registry import method_version
from venire.validation.images import MEASURES_VERSION
from venire.workspace.store import Workspace

_WRITER = {"venire", "methods", "template"}  # the keys of a manifest that describe no content


def write_release(
    file: SpecFile, workspace: Workspace, study: Study, gates: Sequence[GateResult]
) -> Path:
    """Write the release beside the spec. If its version exists, it must be the very same."""
    spec = study.spec
    check_anonymity(file, workspace, study)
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
    frames = {**study.tables, "items": with_consensus(study)}
    tables = {
        name: write_table(name, frames[name], workspace, folder)
        for name in table_names()
        if len(frames[name])
    }
    for path, data in ({SPEC: study.spec.public()} | stated_statistics(study, gates)).items():
        atomic_write(folder / path, as_json(data))
    template = file.folder / file.spec.card.template if file.spec.card.template else None
    card = render_card(study, gates, tables, template)
    atomic_write(folder / CARD, card.text)
    for path, (image, pixels) in card.examples.items():
        atomic_write(folder / path, thumbnail(workspace.get(image), pixels))
    atomic_write(folder / GIT_ATTRIBUTES, NO_TEXT_FILES)
    hashes, schemas = hash_files(folder, files_in(folder)), read_schemas(folder, tables)
    for name, metadata in croissant_files(study, tables, schemas, hashes).items():
        hashes[name] = file_digest(atomic_write(folder / name, as_json(metadata)))
    manifest = Manifest(
        format=FORMAT,
        name=study.spec.name,
        version=study.spec.version,
        venire=version("venire"),
        measures=MEASURES_VERSION,
        methods=method_version(),
        template=card.absent_blocks(card.text) if template else None,
        simulated=study.simulated,
        tables=tables,
        files=hashes,
    )
    atomic_write(folder / MANIFEST, sealed(manifest.model_dump()))
