"""The providers `transformers` and `embedding`. Only loading imports torch and transformers."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from venire._util.errors import InputError
from venire._util.extras import require_extra
from venire._util.hashing import fingerprint
from venire.providers.chat import ChatModel, ChatProvider, ChatRequest, ImageRef, Reply
from venire.providers.chat.messages import text_reply
from venire.providers.chat.provider import WorkspaceContext
from venire.providers.local.file_hashes import model_file_hashes
from venire.providers.local.portable import LoadedModel, PortableModel
from venire.providers.local.weights import (
    SAFE_FILES,
    HubModel,
    LocalFolder,
    Weights,
    downloading,
    locate,
)
from venire.specs.base import Mistake
from venire.workspace.records.calls import MODEL_COMMITS

_CONFIG = "config.json"

RequestWithImages = tuple[ChatRequest, Mapping[ImageRef, bytes]]


class TransformersChat(ChatProvider):
    """A local vision-language model.

    A workspace pins the Hub commit that it first used. A folder is keyed by its content, so new
    weights in the same folder miss the cache.
    """

    remote = False
    constrains = True
    spec_keys: ClassVar[tuple[str, ...]] = ("revision", "device", "tiles")
    context: WorkspaceContext

    def __init__(self, model: ChatModel, context: WorkspaceContext) -> None:
        super().__init__(model, context)
        try:
            self._weights = locate(model.model, model.revision, context.folder)
        except Mistake as mistake:
            raise InputError(mistake.what, model.model, mistake.fix) from None
        self._folder_hash = None
        if isinstance(self._weights, LocalFolder):
            files = sorted(file for kind in SAFE_FILES for file in self._weights.path.glob(kind))
            self._folder_hash = f"sha256:{fingerprint(*model_file_hashes(files))}"

    @property
    def name(self) -> str:
        return f"{self.model.provider}/{self._weights.name}"

    def identity(self) -> Mapping[str, Any]:
        weights = self._folder_hash or [self.name, self.model.revision]
        return {"weights": weights, "tiles": self.model.tiles}

    def open(self) -> None:
        weights, revision = self._weights, self._folder_hash
        if isinstance(weights, HubModel):
            revision = self._pinned_commit(weights)
            weights = HubModel(weights.name, revision)
        load, cluster = partial(self._load, self.model, revision), self.context.cluster
        self._loaded = cluster.load(PortableModel(load, weights)) if cluster else load(weights)

    def send(self, request: ChatRequest) -> bytes:
        images = (part for part in request.parts if isinstance(part, ImageRef))
        return self._loaded.send((request, {one: self.context.read_image(one) for one in images}))

    def read(self, body: Any) -> Reply:
        known = {key: body.get(key) for key in ("revision", "probability")}
        return text_reply(body["text"], body["cut_off"], tokens=tuple(body["tokens"]), **known)

    def close(self) -> None:
        self._loaded.close()

    def _pinned_commit(self, model: HubModel) -> str:
        """The Hub commit of this model that the workspace first used."""
        from huggingface_hub import hf_hub_download

        key, workspace = f"{model.name}@{model.revision or ''}", self.context.workspace
        if not (commit := workspace.record(MODEL_COMMITS, key)):
            with downloading(model, _CONFIG):
                config = hf_hub_download(model.name, _CONFIG, revision=model.revision)
            commit = Path(config).parent.name
            workspace.put_records(MODEL_COMMITS, {key: commit})
        return commit

    @staticmethod
    def _load(
        model: ChatModel, revision: str | None, weights: Weights
    ) -> LoadedModel[RequestWithImages]:
        require_extra("judges", "torch", "transformers")
        from venire.providers.transformers.model import VisionLanguageModel, bars_on_terminals_only

        with bars_on_terminals_only():
            return VisionLanguageModel(_download(weights), model, revision)


class EmbeddingChat(TransformersChat):
    """An image-text model. Its reply is JSON: the similarity of each image to each text."""

    constrains = False
    spec_keys: ClassVar[tuple[str, ...]] = ("revision", "device")

    @staticmethod
    def _load(
        model: ChatModel, revision: str | None, weights: Weights
    ) -> LoadedModel[RequestWithImages]:
        require_extra("judges", "torch", "transformers", "sentencepiece", "google.protobuf")
        from venire.providers.transformers.embedding import EmbeddingModel
        from venire.providers.transformers.model import bars_on_terminals_only

        with bars_on_terminals_only():
            return EmbeddingModel(_download(weights), model, revision)


def _download(weights: Weights) -> Path:
    if isinstance(weights, LocalFolder):
        return weights.path
    from huggingface_hub import snapshot_download

    with downloading(weights, _CONFIG):
        return Path(
            snapshot_download(weights.name, revision=weights.revision, allow_patterns=[*SAFE_FILES])
        )
