"""The manifest: which files a release consists of, and their hashes."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError, field_validator

from venire._util.errors import CheckError, InputError
from venire._util.hashing import digest, file_digest
from venire._util.parallel import parallel_map
from venire.tables import SCHEMAS, TableName

FORMAT = 1
FRESH_COPY = "Get a fresh copy of the release."
MANIFEST = "manifest.json"
SPEC = "spec.json"
GATES = "gates.json"
STATISTICS = "statistics.json"
# It stops git from changing line ends. The Hub keeps rules of its own there, so it has no hash.
GIT_ATTRIBUTES, NO_TEXT_FILES = ".gitattributes", "* -text\n"
CRLF = "has Windows line ends, which git writes when core.autocrlf is on"

# A release may come from a stranger: no path in it can leave its folder, on any system.
InnerPath = Annotated[str, Field(pattern=r"^\w[\w.-]*(/\w[\w.-]*)?$")]
# Left behind by git, the Hub and file managers.
_IGNORED_FILES = re.compile(r"(\.git|\.cache)/.*|\.gitattributes|(.*/)?(\.DS_Store|Thumbs\.db)")


class Manifest(BaseModel, frozen=True):
    """The content of `manifest.json`."""

    format: int
    name: str
    version: str
    venire: str  # the version that wrote it
    measures: int  # the version of the image measures
    methods: Annotated[int, Field(ge=1)] = 1  # the method version; 0.1.0 wrote none
    template: list[str] | None = None  # the card's blocks that the authors' own template replaced
    simulated: bool
    tables: dict[TableName, dict[str, list[InnerPath]]]  # by table and split
    files: dict[InnerPath, str]  # SHA-256

    @field_validator("tables")
    @classmethod
    def _known_tables(cls, tables: dict[TableName, Any]) -> dict[TableName, Any]:
        if unknown := sorted(tables.keys() - SCHEMAS.keys()):
            raise ValueError(f"there is no table '{unknown[0]}'")
        if not all(splits and all(splits.values()) for splits in tables.values()):
            raise ValueError("it lists a table without files")
        return tables

    @property
    def shards(self) -> set[str]:
        return {path for splits in self.tables.values() for ps in splits.values() for path in ps}

    def paths(self, table: TableName, folder: Path) -> list[Path]:
        return [folder / path for paths in self.tables.get(table, {}).values() for path in paths]


def as_json(data: object) -> str:
    return json.dumps(data, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def sealed(manifest: Mapping[str, object]) -> str:
    """The manifest's text, with a checksum of itself: no other hash can cover this file."""
    content = {key: value for key, value in manifest.items() if key != "seal"}
    return as_json(content | {"seal": digest(as_json(content).encode())})


def files_in(folder: Path) -> list[str]:
    found = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    names = (path.relative_to(folder).as_posix() for path in found)
    return sorted(name for name in names if not _IGNORED_FILES.fullmatch(name))


def hash_files(folder: Path, names: list[str]) -> dict[str, str]:
    hashes = parallel_map(file_digest, [folder / name for name in names], "Hashing files")
    return dict(zip(names, hashes, strict=True))


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        fix = f"Name the folder that holds {MANIFEST}; `venire release` prints it."
        raise InputError("This is not a release.", str(folder), fix)
    try:
        content = path.read_bytes()
        data = json.loads(content)
        stated = data.get("format") if isinstance(data, dict) else None
        if isinstance(stated, int) and stated > FORMAT:
            what = f"This release has format {stated}, and this venire reads up to {FORMAT}."
            raise InputError(what, str(folder), "Upgrade venire.")
        manifest = Manifest.model_validate(data)
        expected = sealed(data).encode()
        if content != expected:
            if content.replace(b"\r\n", b"\n") == expected:
                fix = "Use `venire pull`, or clone with `git clone -c core.autocrlf=false`."
                raise CheckError(f"The release {CRLF}.", str(folder), fix)
            raise ValueError("it was changed after it was written")
        return manifest
    except (ValueError, RecursionError) as error:
        cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
        raise CheckError(f"The manifest is damaged: {cause}.", str(path), FRESH_COPY) from None
