"""Small studies on disk, and the command line run in this process."""

import contextlib
import io
import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
import yaml
from PIL import Image

import venire
from venire._util.hashing import seed_from
from venire.cli import main
from venire.specs.loader import load_spec
from venire.study.assemble import assemble_study
from venire.validation.images.measures_table import with_measures
from venire.workspace.store import open_workspace

QUESTION = {"scale": [1, 5], "text": {"en": "How good?", "zh": "有多好？"}}


def picture(name, variant="", size=64):
    """Blotches that depend on `name` alone, with a small mark that depends on the variant."""
    blotches = np.random.default_rng(seed_from(name)).integers(40, 215, (8, 8, 3), np.uint8)
    image = Image.fromarray(blotches).resize((size, size), Image.Resampling.BICUBIC)
    colour = tuple(np.random.default_rng(seed_from(name, variant)).integers(0, 256, 3).tolist())
    image.paste(colour, (size * 3 // 8,) * 2 + (size * 5 // 8,) * 2)
    return image


class Study(venire.Benchmark):
    """Pairs of image files, with a spec that a test can edit."""

    def __init__(self, folder, groups=12, variants=("us", "cn"), **spec):
        super().__init__(folder / "venire.yaml")
        self.folder, self.variants = folder, variants
        self.groups = [f"g{number:02d}" for number in range(groups)]
        self.ids = [f"{group}-{variant}" for group in self.groups for variant in variants]
        (folder / "images").mkdir(parents=True)
        for group in self.groups:
            for variant in variants:
                picture(group, variant).save(self.file(group, variant))
        self.data = {
            "name": "tiny",
            "version": "1.0.0",
            "images": {"folder": "images", "pattern": "{group}_{variant}"},
            "pools": {"us": {"language": "en"}, "cn": {"language": "zh"}},
            "questions": {"liking": QUESTION},
        }
        self.edit(**spec)

    def file(self, group, variant):
        return self.folder / "images" / f"{group}_{variant}.png"

    def edit(self, **keys):
        self.data = {key: value for key, value in (self.data | keys).items() if value is not None}
        self.spec.write_text(
            yaml.safe_dump(self.data, allow_unicode=True, sort_keys=False), "utf-8"
        )
        return self

    def ratings(self, taste=None, question="liking", raters=5, noise=0.4, prefix="person"):
        """`taste(pool, item)` gives the true score. By default each pool has one of its own."""
        taste = taste or own_taste
        rng = np.random.default_rng(seed_from(question, prefix))
        rows = [
            (item, f"{prefix}{n}@{pool}.example.org", pool, question, taste(pool, item))
            for pool in self.data["pools"]
            for item in self.ids
            for n in range(raters)
        ]
        frame = pd.DataFrame(rows, columns=["item", "rater", "pool", "question", "value"])
        noisy = frame["value"] + rng.normal(0, noise, len(frame))
        return frame.assign(value=noisy.round().clip(1, 5).astype(int))

    def rated(self, **options):
        self.build()
        self.annotate.import_ratings(self.ratings(**options))
        return self

    def gates(self):
        return {gate.gate: gate for gate in self.validate().gates}

    def blocking(self):
        return {name: gate for name, gate in self.gates().items() if gate.blocks}

    def table(self, name):
        """As it would be released."""
        return study_of(self).tables[name]


def own_taste(*about):
    return np.random.default_rng(seed_from(*about)).uniform(0.8, 5.2)


def study_of(benchmark):
    file = load_spec(benchmark.spec)
    with open_workspace(file.workspace) as workspace:
        return with_measures(assemble_study(file, workspace), workspace)


def files_of(folder):
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def run(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as end:
            code = end.code or 0
    return Ran(code, out.getvalue(), err.getvalue())
