"""Every command whose work depends on a study's size, in an order in which they can be run."""

import json
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from measuring import Run, venire
from sized_study import RELEASE, write_study

sys.path.insert(0, str(Path(__file__).parents[1]))
import tests.conftest  # noqa: F401  It keeps the libraries to loopback.
from tests.support import label_studio_server
from tests.support.fake_servers.chat import openai_chat_server
from tests.support.fake_servers.gemini import gemini_image_server
from tests.support.fake_servers.hub import hub_server
from tests.support.studies.generated import GeneratedStudy
from venire.builders.scenes.batch import WORTH_PROCESSES
from venire.workspace.records.building import review_id

SIDE = 96  # pixels: images cost the same for each item, and large ones would hide all else
REPO = "lab/timed"
AGAIN = 3  # runs of a command that finds nothing to do, which is over too soon to time once
TRIPLETS = """\
name: ranked
version: 1.0.0
splits: {train: 0.8, test: 0.2}
triplets: {scenes: [{kind: table, edits: number, count: COUNT}]}
"""


class SizedSetup(ExitStack):
    """The studies and servers of one size, each made when a command first needs it."""

    def __init__(self, folder, items):
        super().__init__()
        self.folder, self.items = folder, items
        self.patch = self.enter_context(pytest.MonkeyPatch.context())

    @cached_property
    def files(self):
        return self.study_of_files("files")

    @property
    def release(self):
        return self.files / RELEASE

    @cached_property
    def generated(self):
        """Every tenth edit fails to match, which leaves old attempts."""
        server, faults = (
            self.enter_context(gemini_image_server(self.patch)),
            cycle([*[None] * 9, "unmatched"]),
        )
        server.side, server.fault = SIDE, lambda request: request.reference and next(faults)
        study = GeneratedStudy(self.folder / "generated", self.items // 2)
        study.generator["budget_usd"] = 10 * self.items
        study.save()
        return study

    @cached_property
    def triplets(self):
        (self.folder / "triplets").mkdir()
        spec = self.folder / "triplets" / "venire.yaml"
        # A smaller build draws in its own process, whose memory is no baseline for the others.
        spec.write_text(TRIPLETS.replace("COUNT", str(self.items + WORTH_PROCESSES)))
        return spec

    @cached_property
    def chat(self):
        return self.enter_context(openai_chat_server(self.patch))

    @cached_property
    def repo(self):
        url = self.enter_context(hub_server(self.folder / "hub")).url
        own = {"HF_ENDPOINT": url, "HF_HOME": str(self.folder / "hub"), "HF_HUB_DISABLE_XET": "1"}
        for name, value in own.items():
            self.patch.setenv(name, value)
        self.patch.delenv("HF_HUB_DISABLE_IMPLICIT_TOKEN")
        return REPO

    @cached_property
    def label_studio(self):
        server = label_studio_server.ServeProcess(self.study_of_files("served"))
        venire("build", server.study)
        self.callback(server.stop)
        server.start()
        return server

    def study_of_files(self, name):
        write_study(self.folder / name, self.items, SIDE, paired=True)
        return self.folder / name


@dataclass(frozen=True)
class Command:
    name: str
    needs: tuple[str, ...]  # the commands that must have run
    run: Callable[[SizedSetup], Run]


def export(setup, *options):
    return venire("annotate", "export", setup.files, *options)


def import_sheets(setup):
    """A crowd's sheets, filled in by five people each."""
    rng, sheets = (
        np.random.default_rng(0),
        sorted(setup.files.glob("to-rate/crowd-1/*/batch-*.csv")),
    )
    for number, path in enumerate(sheets):
        sheet = pd.read_csv(path)
        rows = pd.concat(sheet.assign(rater=f"w{number}-{worker}") for worker in range(5))
        rows.assign(liking=rng.integers(1, 6, len(rows))).to_csv(path, index=False)
    return venire("annotate", "import", setup.files, *sheets)


def diff(setup):
    """Against a second version, which lacks a pair."""
    spec = setup.files / "venire.yaml"
    first = spec.read_text("utf-8")
    spec.write_text(first.replace("1.0.0", "2.0.0") + "exclude: {items: {'0': Out.}}\n", "utf-8")
    second = json.loads(venire("release", spec, "--json").output)["path"]
    spec.write_text(first, "utf-8")
    return venire("diff", setup.release, second)


def judge(setup, repeats=1):
    setup.chat.respond = lambda request: str(1 + len(request.images[0]) % 5)
    server = ["--base-url", setup.chat.options["base_url"], "--price=free"]
    return venire("judge", setup.release, "--model=openai/seer", *server, repeats=repeats)


def build_reviewed(setup):
    """With nothing to draw, and a decision on every pair."""
    study = setup.generated
    shown = study.stored_table("items").groupby("group_id")["image"].agg(review_id)
    study.review(*((concept, images, "accept") for concept, images in shown.items()))
    study.save()
    return venire("build", study.folder)


def prune(setup):
    run = venire("prune", setup.generated.folder, "--delete", "--json")
    assert any(kind["files"] for kind in json.loads(run.output)["kinds"].values()), run.output
    return run


def answer_all(setup):
    """The tasks are sent again with their answers, which is far quicker than rating each."""
    server, rng = setup.label_studio, np.random.default_rng(0)
    for project in server.admin("GET", "/api/projects")["results"]:
        path = f"/api/projects/{project['id']}"
        rater = label_studio_server.RaterAccount(
            server.served["invite"], f"{project['id']}@example.org"
        )
        tasks = server.tasks(f"/projects/{project['id']}")
        server.admin("DELETE", f"{path}/tasks/")
        for start in range(0, len(tasks), 500):
            answered = [
                {"data": task["data"], "annotations": [_answer(rater, rng)]}
                for task in tasks[start : start + 500]
            ]
            server.admin("POST", f"{path}/import", json=answered)


def status(setup):
    answer_all(setup)
    return venire("annotate", "status", setup.label_studio.study)


def _answer(rater, rng):
    result = label_studio_server.result_of({"liking": rng.integers(1, 6)})
    by = {"email": rater.email}
    return {"result": result, "lead_time": 9.0, "completed_by": by, "ground_truth": False}


def pull_ratings(setup):
    run = venire("annotate", "pull", setup.label_studio.study, "--json")
    assert json.loads(run.output)["added"] == 10 * setup.items, run.output
    return run


COMMANDS = [
    Command("plan", (), lambda setup: venire("plan", setup.files)),
    Command("build", (), lambda setup: venire("build", setup.files)),
    Command("build-again", ("build",), lambda setup: venire("build", setup.files, repeats=AGAIN)),
    Command("export", ("build",), export),
    Command("export-csv", ("build",), lambda setup: export(setup, "--format=csv", "--round=crowd")),
    Command(
        "import",
        ("build",),
        lambda setup: venire("annotate", "import", setup.files, setup.files / "ratings.csv"),
    ),
    Command("validate", ("import",), lambda setup: venire("validate", setup.files)),
    Command(
        "validate-again",
        ("validate",),
        lambda setup: venire("validate", setup.files, repeats=AGAIN),
    ),
    Command("release", ("validate",), lambda setup: venire("release", setup.files)),
    Command("verify", ("release",), lambda setup: venire("verify", setup.release)),
    Command("diff", ("release",), diff),
    Command("publish", ("release",), lambda setup: venire("publish", setup.release, setup.repo)),
    Command(
        "pull", ("publish",), lambda setup: venire("pull", setup.repo, setup.folder / "pulled")
    ),
    Command("judge", ("release",), judge),
    Command("judge-again", ("judge",), lambda setup: judge(setup, AGAIN)),
    Command("audit", ("judge",), lambda setup: venire("audit", setup.release)),
    Command(
        "agree",
        (),
        lambda setup: venire(
            "agree", setup.files / "ratings.csv", "--report", setup.folder / "a.html"
        ),
    ),
    Command("power", ("import",), lambda setup: venire("power", setup.files, "--round=main")),
    Command("import-sheets", ("export-csv",), import_sheets),
    Command("simulate", ("build",), lambda setup: venire("annotate", "simulate", setup.files)),
    Command("plan-generated", (), lambda setup: venire("plan", setup.generated.folder)),
    Command("build-generated", (), lambda setup: venire("build", setup.generated.folder)),
    Command("build-reviewed", ("build-generated",), build_reviewed),
    Command("prune", ("build-reviewed",), prune),
    Command("build-triplets", (), lambda setup: venire("build", setup.triplets)),
    Command(
        "export-training",
        ("build-triplets",),
        lambda setup: venire("export-training", setup.triplets, setup.folder / "set"),
    ),
]
ON_LABEL_STUDIO = [
    Command("push", (), lambda setup: venire("annotate", "push", setup.label_studio.study)),
    Command("status", ("push",), status),
    Command("pull-ratings", ("status",), pull_ratings),
]
