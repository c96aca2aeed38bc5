"""A vision model that transformers runs on this machine."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from venire.core.errors import InputError, StoppedError
from venire.core.extras import require
from venire.core.files import file_digest, fingerprint
from venire.core.workspace import Workspace
from venire.providers.chat.messages import ChatRequest, Reply, finished
from venire.providers.diffusion.source import gist
from venire.specs.chat import ChatModel

if TYPE_CHECKING:
    from venire.providers.chat.local_model import LoadedModel

# No Python and no pickles: loading either can run a stranger's code.
_FILES = ("*.safetensors", "*.json", "*.jinja", "*.model", "*.txt", "*.tiktoken")
_COMMITS = "chat_commit"


class LocalChat:
    """A workspace keeps to the Hub commit that it first used. A folder is known by its content,
    so new weights in the same folder are asked anew."""

    _loaded: "LoadedModel"
    _revision: str

    def __init__(self, model: ChatModel, workspace: Workspace, folder: Path) -> None:
        self._model, self._workspace = model, workspace
        name, path = model.model_name, folder / Path(model.model_name).expanduser()
        self._folder = path.resolve() if path.is_dir() else None
        if self._folder:
            if model.revision:
                raise InputError("A folder has no revisions.", name, "Remove `revision`.")
            files = sorted(file for pattern in _FILES for file in path.glob(pattern))
            self._revision = f"sha256:{fingerprint(*map(file_digest, files))}"
        elif not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name, re.ASCII) or re.search(
            r"--|\.\.", name
        ):
            fix = "Write `transformers/<owner>/<name>`, or `transformers/<folder>`."
            raise InputError(f"'{name}' is neither a folder nor a Hub id.", fix=fix)
        self.name = f"transformers/{self._folder.name if self._folder else name}"

    def identity(self) -> Mapping[str, Any]:
        weights = self._revision if self._folder else [self.name, self._model.revision]
        return {"weights": weights, "tiles": self._model.tiles}

    def open(self) -> None:
        require("judges", "torch", "transformers")
        from venire.providers.chat.local_model import LoadedModel, library_bars_on_terminals_only

        with library_bars_on_terminals_only():
            self._loaded = LoadedModel(self._folder or self._download(), self._model)

    def send(self, request: ChatRequest) -> bytes:
        answer = self._loaded.answer(request, self._workspace.get)
        return json.dumps(answer | {"revision": self._revision}).encode()

    def read(self, body: Any) -> Reply:
        known = {key: body.get(key) for key in ("revision", "probability")}
        return finished(body["text"], body["cut_off"], tokens=tuple(body["tokens"]), **known)

    def close(self) -> None:
        self._loaded.close()

    def _download(self) -> Path:
        from huggingface_hub import errors, snapshot_download

        name, asked = self._model.model_name, self._model.revision
        record = f"{name}@{asked or ''}"
        revision = self._workspace.record(_COMMITS, record) or asked
        try:
            snapshot = Path(snapshot_download(name, revision=revision, allow_patterns=[*_FILES]))
        except errors.GatedRepoError:
            fix = "Accept its terms on its Hub page, run `hf auth login`, and try again."
            raise StoppedError("This model is gated.", name, fix) from None
        except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError):
            fix = "Check the name and `revision`. For a private model, run `hf auth login`."
            what = "There is no such folder, and no such model or revision on the Hub."
            raise InputError(what, name, fix) from None
        except Exception as error:  # the Hub's clients share no base class for a failed transfer
            fix = "Check the network and the free disk space, and run the command again."
            raise StoppedError(f"The download failed: {gist(error)}", name, fix) from error
        self._revision = snapshot.name
        self._workspace.remember(_COMMITS, {record: snapshot.name})
        return snapshot
