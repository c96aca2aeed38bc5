"""Rows of any dataset on the Hub, downloaded once into the workspace."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from venire._util.errors import InputError, did_you_mean
from venire._util.hashing import fingerprint
from venire._util.limits import MAX_FILE_BYTES, check_limit, check_shape
from venire._util.progress import progress
from venire.specs.hub import HubDataset
from venire.workspace.records.building import HUB_COMMITS, HUB_DOWNLOADS, HubDownload
from venire.workspace.store import Workspace

_TAKE_FEWER = "Take only its first rows, with `limit`."


@dataclass(frozen=True)
class HubRows:
    """A dataset's rows at a commit. An image is its stored file's hash, and a label its name."""

    commit: str
    rows: list[dict[str, Any]]


def fetch_rows(
    source: HubDataset,
    columns: list[str] | None,
    workspace: Workspace,
    where: str,
    optional: Sequence[str] = (),
) -> HubRows:
    """These columns, or with None all that hold no media. `where` is the place in the spec.

    Args:
        optional: Further columns, which the dataset need not have.
    """
    asked = columns and sorted(set(columns)), *sorted(optional)
    key = fingerprint(source.model_dump(exclude_defaults=True), *asked)
    if (record := workspace.record(HUB_DOWNLOADS, key)) is None:
        record = _download(source, columns, optional, workspace, where)
        workspace.put_records(HUB_DOWNLOADS, {key: record})
    return HubRows(record.commit, json.loads(workspace.get(record.rows)))


def _download(
    source: HubDataset,
    columns: list[str] | None,
    optional: Sequence[str],
    workspace: Workspace,
    where: str,
) -> HubDownload:
    from huggingface_hub import HfApi

    from venire.providers.hub.failures import not_the_hub, on_hub

    # Asked every time, because `datasets` would answer an outage with any cached revision.
    wanted = source.pinned(workspace.records(HUB_COMMITS)).revision
    commit = on_hub(source.name, lambda: HfApi().dataset_info(source.repo, revision=wanted)).sha
    if not commit:
        raise not_the_hub(source.name)
    workspace.put_records(HUB_COMMITS, {source.name: commit})
    rows = on_hub(
        source.repo, lambda: list(_rows(source, commit, columns, optional, workspace, where))
    )
    return HubDownload(commit, workspace.put(json.dumps(rows, default=str).encode()))


def _rows(
    source: HubDataset,
    commit: str,
    columns: list[str] | None,
    optional: Sequence[str],
    workspace: Workspace,
    where: str,
) -> Iterator[dict[str, Any]]:
    import datasets

    datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = False
    try:
        data = datasets.load_dataset(
            source.repo, source.config, split=source.split, revision=commit, streaming=True
        )
    except (ValueError, RuntimeError, FileNotFoundError) as error:
        fix = "Check `config` and `split` against the dataset's page."
        raise InputError(f"{source.repo} cannot be loaded: {error}", where, fix) from None
    kinds: Mapping[str, Any] = data.features or {}
    media = [name for name, kind in kinds.items() if hasattr(kind, "decode")]
    data = data.decode(False) if media else data
    listed = getattr((data.info.splits or {}).get(source.split), "num_examples", 0)
    expected, characters = min(listed, source.limit or listed), 0
    with progress(f"Downloading {source.repo}", expected or source.limit or 0) as advance:
        for count, row in enumerate(islice(data, source.limit), 1):
            names = [name for name in row if name not in media] if columns is None else columns
            names = [*names, *(name for name in optional if name in row)]
            if missing := [name for name in names if name not in row]:
                what = f"{source.repo} has no column '{missing[0]}'."
                raise InputError(what, where, did_you_mean(missing[0], row))
            check_shape(max(count, expected), len(names), where, _TAKE_FEWER)
            values = {
                name: _stored_value(row[name], kinds.get(name), source, workspace) for name in names
            }
            characters += sum(len(str(value)) for value in values.values())
            check_limit(MAX_FILE_BYTES, characters, "bytes of text", where, _TAKE_FEWER)
            yield values
            advance()


def _stored_value(value: Any, kind: Any, source: HubDataset, workspace: Workspace) -> Any:
    from datasets import ClassLabel
    from datasets.utils.file_utils import xopen

    if isinstance(kind, ClassLabel) and value is not None:
        return kind.int2str(value) if value >= 0 else None
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict):
        value = value[0]
    if isinstance(value, dict) and value.keys() == {"bytes", "path"}:
        # A stranger's row could name any file on this machine, so only the dataset's own are read.
        own = rf"(zip://[^:]+::)?hf://datasets/{re.escape(source.repo)}@\w+/[^:]+"
        if not value["bytes"] and re.fullmatch(own, value["path"] or ""):
            with xopen(value["path"], "rb") as file:
                return workspace.put(file.read())
        value = value["bytes"] or None
    return workspace.put(value) if isinstance(value, bytes) else value
