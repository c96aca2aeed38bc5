"""Every command that writes is killed, or finds the disk full, and is then run again.

A walk takes a study along the whole path, with trouble in each command at a write that a seed
picks. VENIRE_WALKS=40 makes forty walks of each kind, with their points spread over all writes.
"""

import random
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from tests.durability.processes import FILL, KILL, WALKS, check_stop, leftovers, needs_faults
from tests.support.mixed_study import IN_FLIGHT, MixedStudy, judging
from tests.support.studies import files_of
from venire import verify
from venire._util.hashing import digest
from venire.workspace.call_ledger import CallLedger
from venire.workspace.integrity import check_workspace
from venire.workspace.store import open_workspace

pytestmark = [pytest.mark.slow, needs_faults]

RESULTS = (
    "releases/tiny-1.0.0",
    "training",
    "pulled",
    "pulled here",
    "reports/audit-tables",
    "agreed",
)


def path_of(study, lab, repo):
    folder, release = study.folder, study.folder / "releases" / "tiny-1.0.0"
    study.first_take(lab.gemini)
    yield "build", ["build", folder]
    study.second_take(lab.gemini)
    yield "second attempt", ["build", folder]
    yield "simulate", ["annotate", "simulate", folder]
    yield "export", ["annotate", "export", folder]
    yield "batches", ["annotate", "export", folder, "--format=csv", "--round=pilot"]
    yield "import", ["annotate", "import", folder, study.rating_file()]
    yield "agree", ["agree", folder / "ratings.csv", "--report", folder / "agreed" / "report.html"]
    yield "prune", ["prune", folder, "--delete"]
    yield "judge", judging(folder, lab.mind)
    yield "audit", ["audit", folder]
    yield "validate", ["validate", folder]
    yield "release", ["release", folder]
    yield "judge a release", [*judging(release, lab.mind), "--limit=1"]
    yield "export-training", ["export-training", release, folder / "training"]
    yield "publish", ["publish", release, repo]
    yield "pull", ["pull", repo, folder / "pulled"]
    (folder / "pulled here").mkdir()
    yield "pull into a folder", ["pull", repo, folder / "pulled here"]


@dataclass
class Walk:
    changes: dict = field(default_factory=dict)  # to the disk, by step
    calls: dict = field(default_factory=dict)  # to models, by step
    results: dict = field(default_factory=dict)


def walk(folder, lab, trouble=lambda step, command: None):
    study, done, repo = MixedStudy(folder / "study"), Walk(), f"lab/{folder.name}"
    billed = lab.gemini.billed_usd + lab.mind.billed_usd
    for step, command in path_of(study, lab, repo):
        drawn, heard = len(lab.gemini.asked), len(lab.mind.heard)
        trouble(step, command)
        stored = {path.name for path in study.folder.glob("workspace/files/*/*")}
        again = len(lab.gemini.asked)
        ended = lab.processes.run(command)
        assert ended.code == 0, (step, ended.err)
        assert not [one for one in lab.gemini.asked[again:] if digest(one.reply) in stored], step
        assert not leftovers(folder), step
        done.changes[step] = ended.changes
        done.calls[step] = len(lab.gemini.asked) - drawn + len(lab.mind.heard) - heard

    workspaces = list(folder.rglob("workspace"))
    assert [check_workspace(root).passed for root in workspaces] == [True, True]
    assert all((root / ".gitignore").read_text() == "*\n" for root in workspaces)
    billed = lab.gemini.billed_usd + lab.mind.billed_usd - billed
    assert sum(map(spent_in, workspaces)) >= billed - 1e-9
    done.results = {name: files_of(study.folder / name) for name in RESULTS}
    done.results["on the Hub"] = lab.hub.repos[repo].files("1.0.0")
    done.results["reports"] = sorted(files_of(study.folder / "reports"))
    # Their names come from each workspace's secret. A kill at the very end leaves an extra copy.
    exports = (study.folder / "to-rate").iterdir()
    done.results["exports"] = {len(list(export.rglob("*.png"))) for export in exports}
    return done


def spent_in(root):
    with open_workspace(root, write=False) as workspace:
        return CallLedger(workspace, None).spent_usd


@pytest.fixture(scope="module")
def calm(lab, tmp_path_factory):
    return walk(tmp_path_factory.mktemp("calm"), lab)


def point(step, fault, number, changes):
    """Each walk has a stretch of a command's writes to itself."""
    stretch = random.Random(f"{step} {fault}").sample(range(WALKS), WALKS)[number]
    within = random.Random(f"{step} {fault} {number}").random()
    return 1 + int((stretch + within) / WALKS * changes)


@pytest.mark.parametrize("number", range(WALKS))
@pytest.mark.parametrize("fault", [KILL, FILL], ids=["killed", "full"])
def test_the_path_ends_the_same_whatever_stops_it(lab, calm, tmp_path_factory, fault, number):
    struck = []

    def trouble(step, command):
        at = point(step, fault, number, calm.changes[step])
        print(f"{step}: change {at} of {calm.changes[step]}")
        struck.append(check_stop(lab.processes.run(command, fault, at), fault))

    troubled = walk(tmp_path_factory.mktemp("troubled"), lab, trouble)
    print(f"struck {sum(struck)} of {len(struck)}")
    assert sum(struck) > len(struck) / 2
    assert troubled.results == calm.results
    for step, calls in calm.calls.items():
        assert calls <= troubled.calls[step] <= calls + min(calls, IN_FLIGHT), step


@pytest.mark.parametrize("fault", [KILL, FILL], ids=["killed", "full"])
def test_init_can_be_stopped_at_any_write(lab, tmp_path, fault):
    calm = lab.processes.run(["init", "cultural-pairs", tmp_path / "calm"])
    for at in range(1, calm.changes + 1):
        init = ["init", "cultural-pairs", tmp_path / str(at)]
        assert check_stop(lab.processes.run(init, fault, at), fault) or fault == FILL
        assert lab.processes.run(init).code == 0
        assert files_of(tmp_path / str(at)) == files_of(tmp_path / "calm")


def test_the_demo_ends_the_same_whatever_stops_it(lab, tmp_path):
    def releases(demo):
        ended = lab.processes.run(demo)
        assert ended.code == 0, ended.err
        paths = [Path(path) for path in ended.json["releases"]]
        return ended, {path.name: files_of(path) for path in paths}

    calm, expected = releases(["demo", tmp_path / "calm", "--json"])
    assert [verify(path).passed for path in calm.json["releases"]] == [True, True]
    assert lab.processes.run(["demo", tmp_path / "calm", "--json"]).json == calm.json
    for number in range(WALKS):
        demo = ["demo", tmp_path / str(number), "--json"]
        kill = point("demo", KILL, number, calm.changes)
        assert check_stop(lab.processes.run(demo, KILL, kill), KILL)
        full = point("demo", FILL, number, calm.changes - kill)  # in the work that is left
        assert check_stop(lab.processes.run(demo, FILL, full), FILL)
        assert releases(demo)[1] == expected
        assert not leftovers(tmp_path)
