"""What `--ray` does before, or without, a cluster."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.cli import run_cli
from venire._util.errors import StoppedError
from venire.providers.cluster import worker
from venire.providers.cluster.connection import connected
from venire.providers.local.portable import PortableModel
from venire.providers.local.weights import HubModel


@pytest.mark.parametrize("address", ["", "head", "6379", "head:port", "http://head:8265", "a@b:1"])
def test_a_wrong_address_is_refused_before_any_work(study, address):
    result = run_cli("build", study.folder, "--ray", address)
    assert (result.code, "is not the address of a Ray cluster" in result.err) == (2, True)
    assert not (study.folder / "workspace").exists()


def test_work_without_a_local_model_starts_no_cluster_and_says_so(study):
    built = study.build(ray="local")
    assert built.items == 24
    assert built.notes[-1].startswith("Ray was not needed")


@pytest.mark.parametrize("auto", [False, True])
def test_a_cluster_that_is_down_stops_the_command_resumably(auto, monkeypatch):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"ray://127.0.0.1:{silent.getsockname()[1]}"
        if auto:
            monkeypatch.setenv("RAY_ADDRESS", address)
            address = "auto"
        with pytest.raises(StoppedError, match="No Ray cluster answers"), connected(address):
            pass


def test_a_worker_loads_one_model_at_a_time(monkeypatch):
    monkeypatch.setattr(worker, "_MODELS", {})
    loading, most = [], []

    def load(weights):
        loading.append(weights)
        time.sleep(0.05)
        most.append(len(loading))
        loading.pop()

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(worker.load, "ab", [PortableModel(load, HubModel("m", None))] * 2))
    assert most == [1, 1]


def test_each_gpu_gets_a_worker_and_without_any_each_machine_does():
    from venire.providers.cluster.worker_pool import worker_slots

    def node(number, alive=True, **resources):
        return {"NodeID": f"{number:056x}", "Alive": alive, "Resources": resources}

    cpus = [node(1), node(2, CPU=8.0), node(3, CPU=4.0), node(4, alive=False, CPU=2.0, GPU=8.0)]
    assert [slot["num_cpus"] for slot in worker_slots(cpus)] == [8, 4]
    gpus = [node(5, CPU=64.0, GPU=2.0), node(6, GPU=1.0)]
    assert [slot["num_gpus"] for slot in worker_slots(cpus + gpus)] == [1, 1, 1]
