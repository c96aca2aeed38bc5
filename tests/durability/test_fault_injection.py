"""Every command that writes is killed, or finds the disk full, and is then run again.

A walk takes a study along the whole path, with a fault in each command at a write that a seed
picks. VENIRE_WALKS=40 makes forty walks of each kind, with their points spread over all writes.
"""

import random
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from tests.support.faults.processes import FILL, KILL, WALKS, check_stop, leftovers, needs_faults
from tests.support.files import files_of
from tests.support.judging import judge_command
from tests.support.studies.mixed import IN_FLIGHT, MixedStudy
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


def steps_of(study, sandbox, repo):
    folder, release = study.folder, study.folder / "releases" / "tiny-1.0.0"
    study.fail_first_attempt(sandbox.gemini)
    yield "build", ["build", folder]
    study.allow_second_attempt(sandbox.gemini)
    coauthor = study.copy(folder.parent / "coauthor")
    yield "second attempt", ["build", coauthor.folder]
    yield "import apart", ["annotate", "import", coauthor.folder, coauthor.rating_file("guest")]
    yield "merge", ["merge", folder, coauthor.folder]
    yield "simulate", ["annotate", "simulate", folder]
    yield "export", ["annotate", "export", folder]
    yield "batches", ["annotate", "export", folder, "--format=csv", "--round=pilot"]
    yield "import", ["annotate", "import", folder, study.rating_file()]
    yield "agree", ["agree", folder / "ratings.csv", "--report", folder / "agreed" / "report.html"]
    yield "prune", ["prune", folder, "--delete"]
    yield "judge", judge_command(folder, sandbox.fake_chat)
    yield "audit", ["audit", folder]
    yield "validate", ["validate", folder]
    yield "release", ["release", folder]
    yield "judge a release", [*judge_command(release, sandbox.fake_chat), "--limit=1"]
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


def walk(folder, sandbox, inject_fault=lambda step, command: None):
    study, done, repo = (
        MixedStudy(folder / "study").with_fixed_secret(),
        Walk(),
        f"lab/{folder.name}",
    )
    billed = sandbox.gemini.billed_usd + sandbox.fake_chat.billed_usd
    for step, command in steps_of(study, sandbox, repo):
        drawn, chats = len(sandbox.gemini.requests), len(sandbox.fake_chat.requests)
        inject_fault(step, command)
        stored = {path.name for path in folder.glob("*/workspace/files/*/*")}
        again = len(sandbox.gemini.requests)
        result = sandbox.runner.run(command)
        assert result.code == 0, (step, result.err)
        assert not [
            one for one in sandbox.gemini.requests[again:] if digest(one.reply) in stored
        ], step
        assert not leftovers(folder), step
        done.changes[step] = result.changes
        done.calls[step] = (
            len(sandbox.gemini.requests) - drawn + len(sandbox.fake_chat.requests) - chats
        )

    workspaces = list(study.folder.rglob("workspace"))
    assert [check_workspace(root).passed for root in workspaces] == [True, True]
    assert all((root / ".gitignore").read_text() == "*\n" for root in workspaces)
    billed = sandbox.gemini.billed_usd + sandbox.fake_chat.billed_usd - billed
    assert sum(map(spent_in, workspaces)) >= billed - 1e-9
    done.results = {name: files_of(study.folder / name) for name in RESULTS}
    done.results["on the Hub"] = sandbox.hub.repos[repo].files("1.0.0")
    done.results["reports"] = sorted(files_of(study.folder / "reports"))
    # A kill at the very end leaves an extra copy.
    exports = (study.folder / "to-rate").iterdir()
    done.results["exports"] = {len(list(export.rglob("*.png"))) for export in exports}
    return done


def spent_in(root):
    with open_workspace(root, write=False) as workspace:
        return CallLedger(workspace, None).spent_usd


@pytest.fixture(scope="module")
def baseline(sandbox, tmp_path_factory):
    return walk(tmp_path_factory.mktemp("baseline"), sandbox)


def point(step, fault, number, changes):
    """Each walk has a stretch of a command's writes to itself."""
    stretch = random.Random(f"{step} {fault}").sample(range(WALKS), WALKS)[number]
    within = random.Random(f"{step} {fault} {number}").random()
    return 1 + int((stretch + within) / WALKS * changes)


@pytest.mark.parametrize("number", range(WALKS))
@pytest.mark.parametrize("fault", [KILL, FILL], ids=["killed", "full"])
def test_the_path_ends_the_same_whatever_stops_it(
    sandbox, baseline, tmp_path_factory, fault, number
):
    struck = []

    def inject_fault(step, command):
        at = point(step, fault, number, baseline.changes[step])
        print(f"{step}: change {at} of {baseline.changes[step]}")
        struck.append(check_stop(sandbox.runner.run(command, fault, at), fault))

    faulty = walk(tmp_path_factory.mktemp("faulty"), sandbox, inject_fault)
    print(f"struck {sum(struck)} of {len(struck)}")
    assert sum(struck) > len(struck) / 2
    assert faulty.results == baseline.results
    for step, calls in baseline.calls.items():
        assert calls <= faulty.calls[step] <= calls + min(calls, IN_FLIGHT), step


@pytest.mark.parametrize("fault", [KILL, FILL], ids=["killed", "full"])
def test_init_can_be_stopped_at_any_write(sandbox, tmp_path, fault):
    baseline = sandbox.runner.run(["init", "cultural-pairs", tmp_path / "baseline"])
    for at in range(1, baseline.changes + 1):
        init = ["init", "cultural-pairs", tmp_path / str(at)]
        assert check_stop(sandbox.runner.run(init, fault, at), fault) or fault == FILL
        assert sandbox.runner.run(init).code == 0
        assert files_of(tmp_path / str(at)) == files_of(tmp_path / "baseline")


def test_the_demo_ends_the_same_whatever_stops_it(sandbox, tmp_path):
    def releases(demo):
        result = sandbox.runner.run(demo)
        assert result.code == 0, result.err
        paths = [Path(path) for path in result.json["releases"]]
        return result, {path.name: files_of(path) for path in paths}

    baseline, expected = releases(["demo", tmp_path / "baseline", "--json"])
    assert [verify(path).passed for path in baseline.json["releases"]] == [True, True]
    assert sandbox.runner.run(["demo", tmp_path / "baseline", "--json"]).json == baseline.json
    for number in range(WALKS):
        demo = ["demo", tmp_path / str(number), "--json"]
        kill = point("demo", KILL, number, baseline.changes)
        assert check_stop(sandbox.runner.run(demo, KILL, kill), KILL)
        full = point("demo", FILL, number, baseline.changes - kill)  # in the work that is left
        assert check_stop(sandbox.runner.run(demo, FILL, full), FILL)
        assert releases(demo)[1] == expected
        assert not leftovers(tmp_path)
