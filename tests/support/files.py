"""Folders and YAML files."""

import io
import zipfile

import pandas as pd
import yaml


def files_of(folder):
    """The bytes of every file under a folder, by relative path."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def write_yaml(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump(data, allow_unicode=True, sort_keys=False), "utf-8")
    return path


def holders(folder, text):
    """The files that have this lower-case text in their name or content."""

    def content(path):
        data = path.read_bytes()
        if data.startswith(b"PK"):
            with zipfile.ZipFile(path) as archive:
                return b"".join(map(archive.read, archive.namelist()))
        if data.startswith(b"PAR1"):
            return pd.read_parquet(io.BytesIO(data)).astype(str).to_csv().encode()
        return data.replace(b"\0", b"")

    files = (path for path in folder.rglob("*") if path.is_file())
    return [path for path in files if text.encode() in content(path).lower() + bytes(path)]
