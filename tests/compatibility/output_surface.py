"""Runs every command on small studies, and lists the keys and columns that come out."""

import csv
import json
import re
import shutil

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from tests.compatibility import paid_study
from tests.compatibility.waivers import waive_shared_facts
from tests.support.cli import run_cli
from tests.support.fake_servers.hub import hub_server
from tests.support.files import files_of
from tests.support.images import make_image
from tests.support.studies.image_files import FileStudy

# Keys that come from the studies below, and not from venire.
DATA_KEYS = {"us", "cn", "en", "zh", "liking", "beauty", "seer", "a1", "a2", "b1", "b2"}
# Written by Label Studio, or covered by the spec's schema.
OTHERS_FILES = re.compile(r"workspace/pulled/|(^|/)spec\.json$")


class OutputSurface:
    def __init__(self, scratch):
        self.json_keys, self.columns, self.commands = {}, {}, set()
        with (
            pytest.MonkeyPatch.context() as patch,
            paid_study.model_servers(patch),
            hub_server(scratch / "hub"),
        ):
            self._study(paid_study.unpack(scratch / "paid"), scratch, patch)
            self._norms(scratch / "norms")
            self._files(scratch / "files")
            self._run("init", "rehearsal", scratch / "new")
            self._run("demo", scratch / "demo")
            for release in (scratch / "demo").glob("*/releases/*"):
                self._read_folder("release", release)
            self._run("plan", scratch / "absent", code=2, label="error")

    def _study(self, folder, scratch, patch):
        old = shutil.move(folder / paid_study.RELEASE, scratch / "old-release")
        with paid_study.recorded_label_studio(folder, patch) as server:
            for command in ("status", "pull", "push"):
                self._run(f"annotate {command}", folder, "--url", server.url)
        for name in ("label-studio", "csv"):
            out = scratch / name
            self._run("annotate export", folder, "--format", name, "--out", out, "--round", name)
            self._read_folder(f"export {name}", out)
        for command in ("plan", "build", "prune", "verify", "annotate simulate"):
            self._run(command, folder)
        terms = [f"--{key.replace('_', '-')}={value}" for key, value in paid_study.TERMS.items()]
        model = [f"--model={paid_study.JUDGE_MODEL}", "--name=seer", "--blank", "--clean-edits"]
        self._run("judge", folder, *model, *terms)
        self._run("audit", folder)

        # One more rating, so that the two releases differ.
        rating = {"item": "g00-cn", "rater": "new", "pool": "cn", "question": "liking", "value": 3}
        pd.DataFrame([rating]).to_csv(scratch / "rating.csv", index=False)
        self._run("annotate import", folder, scratch / "rating.csv")
        waive_shared_facts(folder)
        self._run("validate", folder)
        release = folder / paid_study.RELEASE
        self._run("release", folder)
        self._run("verify", release, label="verify RELEASE")
        self._run("diff", old, release)
        self._run("publish", release, "lab/paid")
        self._run("pull", "lab/paid", scratch / "pulled")
        for trainer in ("trl", "verl"):
            self._run("export-training", release, scratch / trainer, "--trainer", trainer)
            self._read_folder(f"export-training {trainer}", scratch / trainer)
        self._read_folder("release", release)
        self._read_folder("reports", folder / "reports")
        self._read_folder("workspace", folder / "workspace")

        next(path for path in (folder / "workspace/files").rglob("*") if path.is_file()).unlink()
        self._run("verify", folder, code=1)

    def _norms(self, folder):
        study = FileStudy(folder, groups=3)
        study.build()
        norms = [
            {"item": item, "pool": pool, "mean": 1.5 + number / 2, "sd": 0.5, "n": 20}
            for pool in ("us", "cn")
            for number, item in enumerate(study.ids)
        ]
        study.annotate.import_ratings(pd.DataFrame(norms), mean="mean", sd="sd", n="n")
        study.waive_blocking()
        release = study.release().path
        self._read_folder("release", release)
        self._run("diff", release, folder.parent / "old-release")

    def _files(self, folder):
        folder.mkdir()
        ratings, judgments = _ratings_and_judgments()
        words = {1: "cat", 2: "cat", 3: "dog", 4: "fox", 5: "fox"}
        tables = {"ratings": ratings, "judgments": judgments}
        for name, table in tables.items():
            table.to_csv(folder / f"{name}.csv", index=False)
            choices = table[table["question"].eq("liking")]
            choices = choices.assign(value=choices["value"].map(words))
            choices.to_csv(folder / f"{name}-choices.csv", index=False)
        self._run("agree", folder / "ratings.csv", "--details")
        for suffix, more in {"": ["--versions", "a1", "a2"], "-choices": []}.items():
            files = [f"--{name}={folder / name}{suffix}.csv" for name in tables]
            self._run("audit", *files, *more, "--out", folder / f"audit{suffix}")
            self._read_folder("reports", folder / f"audit{suffix}")
        self._run("power", "--alpha=0.9", "--r=0", "--raters=5", "--items=60")
        for variant in ("us", "cn"):
            make_image("pair", variant).save(folder / f"{variant}.png")
        self._run("match", folder / "us.png", folder / "cn.png")

    def _run(self, command, *arguments, code=0, label=None):
        result = run_cli(*command.split(), *arguments, "--json")
        assert result.code == code, f"venire {command}: {result.out}{result.err}"
        self.commands.add(command)
        self._add_keys(f"{label or command} --json: $", result.json)

    def _read_folder(self, label, folder):
        for name, data in files_of(folder).items():
            if OTHERS_FILES.search(f"{label}/{name}"):
                continue
            # One entry for all pools, batches and shards.
            key = f"{label}/" + re.sub(r"\d+|\b(us|cn)\b", "*", name)
            if name.endswith(".json"):
                self._add_keys(f"{key}: $", json.loads(data))
            elif name.endswith(".csv"):
                header = next(csv.reader(data.decode("utf-8-sig").splitlines()))
                _extend(self.columns, key, header)
            elif name.endswith(".parquet") and label != "workspace":
                _extend(self.columns, key, _columns(pq.read_schema(folder / name)))

    def _add_keys(self, path, value):
        if isinstance(value, list):
            for element in value:
                self._add_keys(path + "[]", element)
        elif isinstance(value, dict):
            for key, inner in value.items():
                name = "*" if key in DATA_KEYS or re.search(r"[/.]", key) else key
                if name != "*":
                    _extend(self.json_keys, path, [name])
                self._add_keys(f"{path}.{name}", inner)


def _extend(found, key, names):
    found[key] = sorted({*found.get(key, ()), *names})


def _columns(fields, prefix=""):
    for field in fields:
        yield prefix + field.name
        if hasattr(field.type, "fields"):
            yield from _columns(field.type.fields, f"{prefix}{field.name}.")


def _ratings_and_judgments():
    """Enough questions, judges, origins and conditions for every table of an audit."""
    rng, ratings, judgments = np.random.default_rng(0), [], []

    def answer(score):
        return int(np.clip(round(score + rng.normal(0, 0.5)), 1, 5))

    for question in ("liking", "beauty"):
        for number in range(40):
            about = {"item": f"i{number}", "question": question}
            scores = dict(zip(("us", "cn"), rng.uniform(1, 5, 2), strict=True))
            ratings += [
                about
                | {"variant": ("us", "cn")[number % 2], "pool": pool, "rater": f"{pool}{rater}"}
                | {"value": answer(score)}
                for pool, score in scores.items()
                for rater in range(3)
            ]
            judgments += [
                about
                | {"judge": judge, "origin": origin, "value": answer(scores[persona or origin])}
                | {"condition": persona or "neutral", "persona": persona}
                for judge, origin in {"a1": "us", "a2": "us", "b1": "cn", "b2": "cn"}.items()
                for persona in ("", "cn")
            ]
    return pd.DataFrame(ratings), pd.DataFrame(judgments)
