"""A small study of generated pairs on disk, for tests to edit and build."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import yaml

from venire.builders.build import build_all
from venire.builders.pairs.review_status import attempts_of
from venire.builders.plan import plan_build
from venire.specs.loader import load_spec
from venire.workspace.call_ledger import CallLedger
from venire.workspace.store import open_workspace


class Study:
    def __init__(self, folder, concepts=2, variants=("us", "cn"), **generator):
        self.folder = folder
        self.generator = {
            "model": "gemini/gemini-3-pro-image",
            "budget_usd": 100,
            "requests_per_minute": 60_000,
            **generator,
        }
        self.concepts = [
            {
                "id": f"c{number}",
                "category": ("food", "fashion", "buildings")[3 * number // concepts],
                "subject": {name: f"{name} thing {number}" for name in (*variants, "neutral")},
                "prompt": {"en": "How fitting is this?"},
            }
            for number in range(concepts)
        ]
        self.pairs = {"generator": self.generator, "variants": list(variants)}
        self.pairs["concepts"] = self.concepts
        self.data = {
            "name": "study",
            "version": "1.0.0",
            "pairs": self.pairs,
            "pools": {"us": {"language": "en", "raters": 2}},
            "questions": {"fit": {"scale": [1, 5], "text": "from-item"}},
        }

    def save(self):
        (self.folder / "venire.yaml").write_text(yaml.safe_dump(self.data, sort_keys=False))
        return load_spec(self.folder)

    def open(self):
        return open_workspace(self.folder / "workspace", write=False)

    def plan(self):
        with self.open() as workspace:
            return plan_build(self.save(), workspace)

    def run(self, limit=None):
        file = self.save()
        with open_workspace(file.workspace) as workspace:
            return build_all(file, workspace, limit)

    def build(self, limit=None):
        built, stopped = self.run(limit)
        assert stopped is None
        return built

    def start(self):
        """A build in a process of its own."""
        self.save()
        command = [sys.executable, "-m", __name__, self.folder]
        return subprocess.Popen(command, cwd=Path(__file__).parents[2], stderr=subprocess.PIPE)

    def review(self, *rows):
        """Add rows of concept, shown, decision and perhaps a note."""
        path = self.folder / "review.csv"
        earlier = path.read_text() if path.exists() else "concept,shown,decision,note\n"
        path.write_text(earlier + "".join(",".join((*row, "")[:4]) + "\n" for row in rows))
        self.pairs["review"] = path.name

    def table(self, name):
        with self.open() as workspace:
            return workspace.table(name)

    def column(self, name):
        items = self.table("items")
        return dict(zip(items["item_id"], items[name], strict=True))

    def provenance(self, item):
        return json.loads(self.column("provenance")[item])

    def attempts(self, concept):
        with self.open() as workspace:
            return attempts_of(self.save().spec, workspace)[concept]

    def spent(self):
        with self.open() as workspace:
            return CallLedger(workspace, None).spent_usd


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    spec_file = load_spec(Path(sys.argv[1]))
    with open_workspace(spec_file.workspace) as opened:
        sys.exit(3 if build_all(spec_file, opened)[1] else 0)
