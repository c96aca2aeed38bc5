"""`--ray` on real clusters. Each result is held against that of a single process."""

import json
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import psutil
import pytest

import venire
from tests.providers.cluster.nodes import fenced, running_nodes, workers_of
from tests.support.cli import run_cli, start_cli
from tests.support.files import files_of
from tests.support.studies.folder import StudyFolder
from tests.support.studies.image_files import FileStudy
from tests.support.tiny_pipelines import diffusion_study, save_pipeline

pytestmark = pytest.mark.slow

SMOL = "transformers/HuggingFaceTB/SmolVLM-256M-Instruct"


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """As in the workers. With another number of threads, a pixel may be off by one level."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """The folder that only the command's machine can see."""
    return tmp_path_factory.mktemp("own")


@pytest.fixture(scope="module")
def scratch():
    """Short, because Ray's sockets lie in it."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as name:
        yield Path(name)
        assert not (refused := Path(name, "refused.log")).exists(), refused.read_text()


@pytest.fixture(scope="module")
def cluster(scratch, own):
    with running_nodes(scratch, hidden=own) as nodes:
        yield nodes


@pytest.fixture
def nodes(cluster):
    """Else the dead nodes of the test before would still count."""
    cluster.settle()
    return cluster


@pytest.fixture(scope="module")
def drawn(own):
    """A study that one process has built, and a way to get it again unbuilt."""
    model = save_pipeline("klein", own / "klein")

    def unbuilt(name):
        return diffusion_study(own / name, model, "edit", concepts=8).spec.parent

    venire.Benchmark(unbuilt("alone")).build()
    return own / "alone", unbuilt


@contextmanager
def started(environment, *arguments):
    with start_cli(*arguments, "--json", env=environment) as process:
        try:
            yield process
        finally:
            process.kill()


def result_of(process, code=0):
    printed = json.loads(process.communicate(timeout=300)[0])
    assert process.returncode == code, printed
    return printed


def wait_for(found, process):
    deadline = time.monotonic() + 300
    while not (value := found()):
        assert process.poll() is None, process.stdout.read()
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def answers_in(folder):
    address = f"file:{folder}/workspace/ledger.sqlite?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as ledger:
        calls = ledger.execute("SELECT value FROM records WHERE kind = 'call'").fetchall()
        return sum(bool(json.loads(value)["reply"]) for (value,) in calls)
    return 0


def test_a_build_outlives_a_node_and_needs_no_shared_disk(nodes, scratch, drawn):
    alone, unbuilt = drawn
    folder, lasting, doomed = unbuilt("spread"), nodes.add(), nodes.add()
    with started(fenced(scratch), "build", folder, "--ray", nodes.address) as build:
        # Held back, so that the first answers are sure to come from the node that is to die.
        (held,) = wait_for(lambda: workers_of(lasting), build)
        held.suspend()
        wait_for(lambda: answers_in(folder) >= 2, build)
        nodes.remove(doomed)
        held.resume()
        built = result_of(build)
    nodes.remove(lasting)
    assert built["calls"] == 16
    assert "On Ray, 2 of 2 workers on 2 nodes answered 16 calls." in built["notes"]
    # Until Ray has noticed, it may place a new worker on the dead node too.
    assert any(note.startswith("Workers that died") for note in built["notes"])
    pd.testing.assert_frame_equal(
        StudyFolder(folder).stored_table("items"), StudyFolder(alone).stored_table("items")
    )
    assert files_of(folder / "workspace" / "files") == files_of(alone / "workspace" / "files")
    copies = list(scratch.glob("cache-*/models/*/klein"))
    assert len(copies) == 2
    assert all(files_of(copy) == files_of(alone.parent / "klein") for copy in copies)


def test_a_judge_outside_the_cluster_gets_a_new_worker_for_a_killed_one(nodes, scratch, own):
    alone = FileStudy(own / "judged-alone", groups=1)
    alone.build()
    folder = shutil.copytree(alone.folder, own / "judged-on-ray")
    flags = ["--model", SMOL, "--no-tiles", "--device", "cpu", "--temperature", "1"]
    assert run_cli("judge", alone.folder, *flags).code == 0
    # The commit is recorded, and the fenced processes find its files in the Hub's cache.
    node = nodes.add()
    with started(fenced(scratch), "judge", folder, *flags, "--ray", nodes.client_address) as judge:
        wait_for(lambda: answers_in(folder), judge)
        (worker,) = workers_of(node)
        worker.kill()
        judged = result_of(judge)
    assert judged["notes"][-1] == "Workers that died: 1. Their calls were sent again."
    assert judged["calls"] == 2
    pd.testing.assert_frame_equal(
        StudyFolder(folder).stored_table("judgments"), alone.stored_table("judgments")
    )

    empty = own / "no-weights"
    empty.mkdir()
    flags = ["--model", f"transformers/{empty}", "--ray", nodes.address]
    with started(fenced(scratch), "judge", folder, *flags) as judge:
        error = result_of(judge, code=2)["error"]
    assert "cannot be loaded" in error["what"]
    assert error["where"].endswith(f"on {socket.gethostname()}")
    nodes.remove(node)


def test_workers_that_misbehave(nodes, scratch):
    raylets, result = [nodes.add(), nodes.add()], scratch / "worker_failures.json"
    script = Path(__file__).with_name("worker_failures.py")
    command = [sys.executable, script, nodes.address, result]
    subprocess.run(command, env=fenced(scratch), check=True, timeout=300)
    for raylet in raylets:
        nodes.remove(raylet)
    outcomes = json.loads(result.read_text())
    assert outcomes.pop("two_models") == {"processes": 2, "at_once": 2}
    assert outcomes.pop("one_fails_to_load") == "1 worker left out: Not on this one."
    assert outcomes.pop("one_card_fails").endswith(
        "out: RuntimeError: CUDA error: uncorrectable ECC error"
    )
    assert {name: (code, what.partition(":")[0]) for name, (code, what) in outcomes.items()} == {
        "every_card_fails": (3, "The model ran out of memory."),
        "an_unknown_fault": (3, "The workers fail"),
        "poison": (3, "3 workers died under one call"),
        "dies_while_loading": (3, "A worker died 3 times in a row"),
        "no_place": (3, "The cluster has had no place for a worker for 1 second."),
    }


def test_a_cluster_without_worker_nodes_is_refused(nodes, scratch, drawn):
    with started(fenced(scratch), "build", drawn[1]("early"), "--ray", nodes.address) as build:
        assert "no GPU and no CPU" in result_of(build, code=3)["error"]["what"]


def test_local_starts_a_cluster_that_asks_no_cloud_and_leaves_nothing_running(scratch, drawn):
    alone, unbuilt = drawn
    folder = unbuilt("local")
    (home := scratch / "home").mkdir()
    # Nothing is set for Ray here: venire has to keep it quiet and on loopback by itself.
    plain = {name: value for name, value in fenced(scratch).items() if not name.startswith("RAY_")}
    plain |= {"HOME": str(home), "RAY_TMPDIR": str(home)}
    with started(plain, "build", folder, "--ray", "local") as build:
        wait_for(lambda: answers_in(folder), build)
        family = psutil.Process(build.pid).children(recursive=True)
        listening = {
            link.laddr.ip.removeprefix("::ffff:")
            for process in family
            for link in process.net_connections("tcp")
            if link.status == psutil.CONN_LISTEN
        }
        assert result_of(build)["calls"] == 16
    assert listening == {"127.0.0.1"}
    assert not (scratch / "refused.log").exists()
    left = psutil.wait_procs(family, timeout=30)[1]
    assert [one for one in left if one.status() != psutil.STATUS_ZOMBIE] == []
    pd.testing.assert_frame_equal(
        StudyFolder(folder).stored_table("items"), StudyFolder(alone).stored_table("items")
    )
