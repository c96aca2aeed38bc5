"""A vision model that transformers runs, on this machine or on a cluster."""

import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any

from venire._util.errors import InputError
from venire._util.extras import require_extra
from venire._util.hashing import file_digest, fingerprint
from venire.providers.chat.messages import ChatRequest, ImageRef, Reply, finished
from venire.providers.cluster import Cluster
from venire.providers.local.packed import Loaded, Packed
from venire.providers.local.weights import (
    SAFE_FILES,
    HubModel,
    LocalFolder,
    Weights,
    downloading,
    locate,
)
from venire.specs.base import Mistake
from venire.specs.chat import ChatModel
from venire.workspace.records.calls import MODEL_COMMITS
from venire.workspace.store import Workspace

_CONFIG = "config.json"

Question = tuple[ChatRequest, Mapping[str, bytes]]  # with its pictures, by hash


class LocalChat:
    """A workspace keeps to the Hub commit that it first used. A folder is known by its content,
    so new weights in the same folder are asked anew."""

    _loaded: Loaded[Question]

    def __init__(
        self, model: ChatModel, workspace: Workspace, folder: Path, cluster: Cluster | None
    ) -> None:
        self._model, self._workspace, self._cluster = model, workspace, cluster
        try:
            self._weights = locate(model.model, model.revision, folder)
        except Mistake as mistake:
            raise InputError(mistake.what, model.model, mistake.fix) from None
        self.name = f"transformers/{self._weights.name}"
        self._content = None
        if isinstance(self._weights, LocalFolder):
            files = sorted(file for kind in SAFE_FILES for file in self._weights.path.glob(kind))
            self._content = f"sha256:{fingerprint(*map(file_digest, files))}"

    def identity(self) -> Mapping[str, Any]:
        weights = self._content or [self.name, self._model.revision]
        return {"weights": weights, "tiles": self._model.tiles}

    def open(self) -> None:
        weights, revision = self._weights, self._content
        if isinstance(weights, HubModel):
            revision = self._commit(weights)
            weights = HubModel(weights.name, revision)
        packed = Packed(partial(_Answerer, self._model, revision), weights)
        self._loaded = self._cluster.load(packed) if self._cluster else packed.load(weights)

    def send(self, request: ChatRequest) -> bytes:
        hashes = (part.hash for part in request.parts if isinstance(part, ImageRef))
        return self._loaded.send((request, {one: self._workspace.get(one) for one in hashes}))

    def read(self, body: Any) -> Reply:
        known = {key: body.get(key) for key in ("revision", "probability")}
        return finished(body["text"], body["cut_off"], tokens=tuple(body["tokens"]), **known)

    def close(self) -> None:
        self._loaded.close()

    def _commit(self, model: HubModel) -> str:
        from huggingface_hub import hf_hub_download

        record = f"{model.name}@{model.revision or ''}"
        if not (commit := self._workspace.record(MODEL_COMMITS, record)):
            with downloading(model, _CONFIG):
                config = hf_hub_download(model.name, _CONFIG, revision=model.revision)
            commit = Path(config).parent.name
            self._workspace.put_records(MODEL_COMMITS, {record: commit})
        return str(commit)


class _Answerer:
    """Making one downloads and loads the weights."""

    def __init__(self, model: ChatModel, revision: str | None, weights: Weights) -> None:
        require_extra("judges", "torch", "transformers")
        from venire.providers.chat.local_model import LoadedModel, library_bars_on_terminals_only

        self._revision = revision
        self._lock = Lock()  # the seed is the whole process's
        with library_bars_on_terminals_only():
            self._model = LoadedModel(_fetched(weights), model)

    def send(self, question: Question) -> bytes:
        request, pictures = question
        with self._lock:
            answer = self._model.answer(request, pictures)
        return json.dumps(answer | {"revision": self._revision}).encode()

    def close(self) -> None:
        self._model.close()


def _fetched(weights: Weights) -> Path:
    if isinstance(weights, LocalFolder):
        return weights.path
    from huggingface_hub import snapshot_download

    with downloading(weights, _CONFIG):
        return Path(
            snapshot_download(weights.name, revision=weights.revision, allow_patterns=[*SAFE_FILES])
        )
