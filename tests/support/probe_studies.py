"""Specs with probes and triplets from scenes."""

import yaml

from venire import Benchmark
from venire.workspace.store import open_workspace


def study_in(folder, **sections):
    folder.mkdir(exist_ok=True)
    spec = {"name": "probes", "version": "1.0.0", **sections}
    (folder / "venire.yaml").write_text(yaml.safe_dump(spec))
    return Benchmark(folder)


def table_in(folder, name="probes"):
    with open_workspace(folder / "workspace", write=False) as workspace:
        return workspace.table(name)
