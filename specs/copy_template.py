"""Lists and copies the study templates, for `venire init`."""

from pathlib import Path

from venire._util.errors import InputError, did_you_mean
from venire._util.files import atomic_write
from venire.specs.loader import SPEC_NAME

_TEMPLATES = Path(__file__).parent / "templates"
# A template also gets those files of its base that it does not have itself.
_BASES = {"local-diffusion": "cultural-pairs", "pairwise": "rubric-scores"}


def template_names() -> list[str]:
    return sorted(path.parent.name for path in _TEMPLATES.glob(f"*/{SPEC_NAME}"))


def copy_template(template: str, folder: Path) -> Path:
    """Copy a template into `folder` and return its spec. No file of the user's is overwritten."""
    if template not in (known := template_names()):
        raise InputError(f"Unknown template '{template}'.", fix=did_you_mean(template, known))
    if folder.is_file():
        raise InputError("This is a file, not a folder.", str(folder), "Choose another name.")
    originals = {
        folder / path.relative_to(_TEMPLATES / name): path
        for name in (_BASES.get(template, template), template)
        for path in (_TEMPLATES / name).rglob("*")
        if path.is_file()
    }
    for copy, original in originals.items():
        if copy.is_file() and copy.read_bytes() != original.read_bytes():
            raise InputError("This file already exists.", str(copy), "Choose an empty folder.")
    for copy, original in originals.items():
        atomic_write(copy, original.read_bytes())
    return folder / SPEC_NAME
