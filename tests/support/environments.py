"""Virtual environments that hold only some of this one's packages, as links."""

import sysconfig
import venv
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


def installed_by(requirements):
    """The distributions that pip would install for these requirements."""
    seen, waiting = set(), [Requirement(text) for text in requirements]
    while waiting:
        wanted = waiting.pop()
        for extra in ("", *wanted.extras):
            if (key := (canonicalize_name(wanted.name), extra)) not in seen:
                seen.add(key)
                needs = map(Requirement, distribution(wanted.name).requires or ())
                waiting += [n for n in needs if not n.marker or n.marker.evaluate({"extra": extra})]
    return [distribution(name) for name in {name for name, _ in seen}]


def python_with_only(folder, *requirements):
    """The interpreter of a new environment, in which nothing else can be imported."""
    venv.create(folder, symlinks=True)
    (site,) = folder.glob("lib/python*/site-packages")
    source = Path(sysconfig.get_path("purelib"))
    paths = {file.parts[:2] for found in installed_by(requirements) for file in found.files}
    # Several distributions can share a folder, such as `google`, so each links only its own parts.
    for parts in paths:
        if parts[0] != "..":
            link = site.joinpath(*parts)
            link.parent.mkdir(exist_ok=True)
            link.symlink_to(source.joinpath(*parts))
    return folder / "bin" / "python"
