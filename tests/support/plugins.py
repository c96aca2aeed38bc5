"""Installs a provider as a package would: a module, and a dist-info with its entry points."""

import tomllib

from tests.support.manual import blocks
from tests.support.paths import ROOT


def install(code, module, group, providers, site):
    """`site` must then be put on the path."""
    (site / f"{module}.py").write_text(code, "utf-8")
    (info := site / f"{module}-1.0.dist-info").mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1.0\n")
    lines = [f"{name} = {target}\n" for name, target in providers.items()]
    (info / "entry_points.txt").write_text("".join([f"[{group}]\n", *lines]))


def install_example(page, site):
    """Install the Python block of a page of the manual, by the entry point that the page gives."""
    code = dict(blocks(ROOT / "docs" / page))
    ((group, providers),) = tomllib.loads(code["toml"])["project"]["entry-points"].items()
    (target,) = providers.values()
    install(code["python"], target.partition(":")[0], group, providers, site)
