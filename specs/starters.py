"""The templates from which a study starts."""

import shutil
from pathlib import Path

from venire.core.errors import InputError, nearest
from venire.specs.loader import SPEC_NAME

_TEMPLATES = Path(__file__).parent / "templates"


def template_names() -> list[str]:
    return sorted(path.parent.name for path in _TEMPLATES.glob(f"*/{SPEC_NAME}"))


def copy_template(template: str, folder: Path) -> Path:
    """Copy a template into `folder` and return its spec. No file of the user's is overwritten."""
    if template not in template_names():
        raise InputError(f"Unknown template '{template}'.", fix=nearest(template, template_names()))
    if folder.is_file():
        raise InputError("This is a file, not a folder.", str(folder), "Choose another name.")
    source = _TEMPLATES / template
    for original in source.rglob("*"):
        copy = folder / original.relative_to(source)
        if copy.is_file() and copy.read_bytes() != original.read_bytes():
            raise InputError("This file already exists.", str(copy), "Choose an empty folder.")
    shutil.copytree(source, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    return folder / SPEC_NAME
