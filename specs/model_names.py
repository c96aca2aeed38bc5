"""Model names of the form `<provider>/<model>`."""

import re
from pathlib import PureWindowsPath
from typing import Any

from venire.specs.base import Model, Text
from venire.specs.hub import REPO_PATTERN


class ModelSpec(Model):
    """A part of the spec that names a model."""

    model: Text

    @property
    def provider(self) -> str:
        return self.model.partition("/")[0]

    @property
    def model_name(self) -> str:
        """The model as its provider knows it."""
        return self.model.partition("/")[2]

    def released(self, data: dict[str, Any]) -> dict[str, Any]:
        return data | {"model": without_folder(self.model)}


def without_folder(model: str) -> str:
    """`<provider>/<model>` with only the last part of a path. `owner/name` counts as a Hub id."""
    provider, _, name = model.partition("/")
    if not name or re.fullmatch(REPO_PATTERN, name, re.ASCII):
        return model
    last = PureWindowsPath(name).name  # which splits at both kinds of slash
    return f"{provider}/{last if last.strip('.') and last[0] != '~' else 'local'}"
