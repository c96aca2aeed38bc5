"""Locates a model's weights, in a local folder or on the Hub, and explains failed downloads."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from venire._util.errors import InputError, StoppedError, VenireError
from venire._util.files import expand_home
from venire._util.redaction import redact_text
from venire.specs.base import Mistake
from venire.specs.hub import REPO_PATTERN

# No Python and no pickles: loading either can run a stranger's code.
SAFE_FILES = ("*.safetensors", "*.json", "*.jinja", "*.model", "*.txt", "*.tiktoken")
INSTALL_LIBRARY = "Install the library that the model needs, and try again."


@dataclass(frozen=True)
class LocalFolder:
    path: Path

    @property
    def name(self) -> str:
        return self.path.name


@dataclass(frozen=True)
class HubModel:
    name: str
    revision: str | None


Weights = LocalFolder | HubModel


def locate(model: str, revision: str | None, folder: Path) -> Weights:
    """`model` is `<provider>/<name>`. A folder wins over a Hub id, as it does in the libraries."""
    provider, _, name = model.partition("/")
    path = folder / expand_home(name)
    if path.is_dir():
        if revision:
            raise Mistake("A folder has no revisions.", "Remove `revision`.", "options", "revision")
        return LocalFolder(path.resolve())
    if not re.fullmatch(REPO_PATTERN, name, re.ASCII) or "--" in name or ".." in name:
        fix = f"Write `{provider}/<owner>/<name>`, or `{provider}/<folder>`."
        raise Mistake(f"'{name}' is neither a folder nor a Hub id.", fix, "model")
    return HubModel(name, revision)


@contextmanager
def downloading(model: HubModel, index: str) -> Iterator[None]:
    """Explains a download that fails. `index` is the file that every such model has."""
    from huggingface_hub import errors

    from venire.providers.hub.failures import check_credentials

    check_credentials()
    try:
        yield
    except VenireError:
        raise
    except errors.GatedRepoError:
        fix = "Accept its terms on its Hub page, run `hf auth login`, and try again."
        raise StoppedError("This model is gated.", model.name, fix) from None
    except errors.RepositoryNotFoundError:
        what = "There is no such model on the Hub, and no such folder."
        fix = "Check the name. For a private model, run `hf auth login`."
        raise InputError(what, model.name, fix) from None
    except errors.RevisionNotFoundError:
        what = f"The model has no revision '{model.revision}'."
        raise InputError(what, model.name, "Check `revision`.") from None
    except errors.RemoteEntryNotFoundError:
        fix = "Choose a model that `from_pretrained` can load."
        raise InputError(f"This model has no {index}.", model.name, fix) from None
    except Exception as error:  # the Hub's clients share no base class for a failed transfer
        fix = "Check the network and the free disk space, and try again. Whole files are kept."
        raise StoppedError(f"The download failed: {first_line(error)}", model.name, fix) from None


def first_line(error: BaseException) -> str:
    """The first line of a library's message."""
    return redact_text(str(error)).strip().partition("\n")[0][:300] or type(error).__name__
