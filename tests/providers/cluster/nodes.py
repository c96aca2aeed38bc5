"""A real Ray cluster on loopback: a head that offers nothing, and nodes with one GPU each.

Ray only counts the GPUs, so the models run on the CPU. Run as a script, this is the cluster.
"""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil


def fenced(folder):
    """The environment of a process that may reach nothing but loopback, and has its own token."""
    return os.environ | {
        "PYTHONPATH": str(Path(__file__).parent / "fence"),
        "FENCE_LOG": str(folder / "refused.log"),
        "HF_HUB_OFFLINE": "1",
        "OMP_NUM_THREADS": "1",
        "RAY_AUTH_TOKEN": "0123456789abcdef" * 4,
        "RAY_TMPDIR": str(folder),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "",  # else a head reports that it does not report
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }


class Nodes:
    def __init__(self, process):
        self._process = process
        self.address, self.client_address = self._ask("head").split()

    def add(self):
        """Returns the node's raylet, whose children are its workers."""
        return psutil.Process(int(self._ask("node")))

    def remove(self, raylet):
        """As if its machine had lost power."""
        workers = raylet.children(recursive=True)
        self._ask(str(raylet.pid))
        for worker in workers:
            with suppress(psutil.NoSuchProcess):
                worker.kill()

    def settle(self):
        """Wait until the head has noticed which nodes are gone."""
        self._ask("settle")

    def _ask(self, order):
        print(order, file=self._process.stdin, flush=True)
        return next(line for line in self._process.stdout if line.startswith("> "))[2:]


def workers_of(raylet):
    found = []
    for child in raylet.children(recursive=True):
        with suppress(psutil.Error):
            found += [child] if "".join(child.cmdline()).startswith("ray::Worker") else []
    return found


@contextmanager
def running_nodes(folder, hidden):
    with subprocess.Popen(
        [sys.executable, __file__, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=fenced(folder) | {"FENCE_HIDES": str(hidden), "GRPC_ENABLE_FORK_SUPPORT": "0"},
        text=True,
    ) as process:
        yield Nodes(process)


def _serve(folder):
    from ray.cluster_utils import Cluster

    from venire.providers.cluster.connection import home_without_cloud_lookup

    cluster, nodes = Cluster(), {}
    with home_without_cloud_lookup() as home:
        os.environ["HOME"] = str(home)
        for order in map(str.strip, sys.stdin):
            answer = ""
            if order == "head":
                with socket.create_server(("127.0.0.1", 0)) as free:
                    port = free.getsockname()[1]
                cluster.add_node(
                    num_cpus=0,
                    include_dashboard=False,
                    no_monitor=True,
                    ray_client_server_port=port,
                    _system_config={"health_check_period_ms": 500},
                )
                answer = f"{cluster.address} ray://127.0.0.1:{port}"
            elif order == "node":
                os.environ["VENIRE_CACHE"] = str(folder / f"cache-{len(nodes)}")
                node = cluster.add_node(num_cpus=0, num_gpus=1)
                answer = node.all_processes["raylet"][0].process.pid
                nodes[answer] = node
            elif order == "settle":
                cluster.wait_for_nodes(timeout=120)
            else:
                cluster.remove_node(nodes[int(order)], allow_graceful=False)
            print(">", answer, flush=True)
        cluster.shutdown()


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
