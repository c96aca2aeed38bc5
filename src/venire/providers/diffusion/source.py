"""Where a model's files lie: in a folder of the user's, or on the Hub."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from venire.core.errors import InputError, StoppedError
from venire.providers.diffusion.checkpoint import CARD, INDEX, own_code_error
from venire.specs.base import Mistake

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


@dataclass(frozen=True)
class LocalFolder:
    path: Path

    @property
    def name(self) -> str:
        return self.path.name

    def on_disk(self) -> Path:
        return self.path

    def fetch_description(self) -> Path:
        return self.path

    def fetch_weights(self) -> tuple[Path, str]:
        """The folder, and in place of a commit a hash of its weights and configs."""
        digest = hashlib.sha256()
        for path in sorted([*self.path.glob("*/*.safetensors"), *self.path.glob("*/*.json")]):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return self.path, f"sha256:{digest.hexdigest()}"


@dataclass(frozen=True)
class HubModel:
    name: str
    revision: str | None

    def on_disk(self) -> Path | None:
        """The cached snapshot, which is named after its commit and may lack the weights."""
        from huggingface_hub import try_to_load_from_cache

        index = try_to_load_from_cache(self.name, INDEX, revision=self.revision)
        return Path(index).parent if isinstance(index, str) else None

    def fetch_description(self) -> Path:
        """Get the index and the card. A cached commit is kept, so that a study that is resumed
        does not change models halfway."""
        from huggingface_hub import errors, hf_hub_download

        with self._explained():
            snapshot = self.on_disk()
            if snapshot is None:
                snapshot = Path(hf_hub_download(self.name, INDEX, revision=self.revision)).parent
            with suppress(errors.EntryNotFoundError):
                hf_hub_download(self.name, CARD, revision=snapshot.name)
        return snapshot

    def fetch_weights(self) -> tuple[Path, str]:
        """The whole snapshot, and its commit."""
        from diffusers import DiffusionPipeline

        commit = self.fetch_description().name
        with self._explained():
            snapshot = DiffusionPipeline.download(
                self.name, revision=commit, use_safetensors=True, trust_remote_code=False
            )
        return Path(snapshot), commit

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from huggingface_hub import errors

        try:
            yield
        except errors.GatedRepoError:
            fix = "Accept its terms on its Hub page, run `hf auth login`, and build again."
            raise StoppedError("This model is gated.", self.name, fix) from None
        except errors.RepositoryNotFoundError:
            fix = "Check `generator.model`. For a private model, run `hf auth login`."
            what = "There is no such model on the Hub, and no such folder beside the spec."
            raise InputError(what, self.name, fix) from None
        except errors.RevisionNotFoundError:
            what = f"The model has no revision '{self.revision}'."
            raise InputError(what, self.name, "Check `options.revision`.") from None
        except errors.RemoteEntryNotFoundError:
            fix = "Choose a model in the diffusers format."
            raise InputError(f"This model has no {INDEX}.", self.name, fix) from None
        except Exception as error:  # the Hub's clients share no base class for a failed transfer
            if "trust_remote_code" in str(error):
                raise own_code_error(self.name) from None
            if "Could not find the necessary `safetensors`" in str(error):
                fix = "Choose a copy with safetensors: a pickle can run code when it is loaded."
                raise InputError("This model has no safetensors weights.", self.name, fix) from None
            fix = (
                "Check the network and the free disk space, and build again. Whole files are kept."
            )
            raise StoppedError(f"The download failed: {gist(error)}", self.name, fix) from error


def locate(model: str, revision: str | None, folder: Path) -> LocalFolder | HubModel:
    """A folder wins over a Hub id of the same name, as it does in diffusers."""
    path = folder / Path(model).expanduser()
    if path.is_dir():
        if revision:
            raise Mistake("A folder has no revisions.", "Remove this key.", "options", "revision")
        return LocalFolder(path.resolve())
    if not _HUB_ID.fullmatch(model) or "--" in model or ".." in model:
        fix = "Write `diffusers/<owner>/<name>`, or `diffusers/<folder relative to the spec>`."
        raise Mistake(f"'{model}' is neither a folder nor a Hub id.", fix, "model")
    return HubModel(model, revision)


def gist(error: BaseException) -> str:
    """The first line of a library's message."""
    return str(error).strip().partition("\n")[0][:300] or type(error).__name__
