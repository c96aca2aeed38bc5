"""Runs models that misbehave on the two-worker cluster at an address, and prints what came of it.

A script, so that its models reach the workers by value and need no torch.
"""

import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import ray

from venire._util.errors import InputError, StoppedError, VenireError
from venire.providers.cluster import ray_cluster, replicas
from venire.providers.local.portable import PortableModel
from venire.providers.local.weights import HubModel

ADDRESS, MARK = sys.argv[1], Path(sys.argv[2])
FAULT = MARK.with_suffix(".fault")


class FaultyModel:
    def __init__(self, weights):
        self.calls = 0
        if weights.name == "fatal":
            os._exit(1)
        if weights.name == "fussy":
            with suppress(FileExistsError):
                MARK.touch(exist_ok=False)
                raise InputError("Not on this one.")

    def send(self, task):
        if task == "fault" and not FAULT.exists():
            FAULT.touch()
            raise RuntimeError("CUDA error: uncorrectable ECC error")
        if task == "bug":
            raise RuntimeError("On every card.")
        if task == "too large":
            raise StoppedError("The model ran out of memory.")
        if task == "poison":
            os._exit(1)
        self.calls += 1
        at_once = self.calls
        time.sleep(0.05)
        self.calls -= 1
        return json.dumps([os.getpid(), at_once]).encode()


def load(cluster, name):
    return closing(cluster.load(PortableModel(FaultyModel, HubModel(name, None))))


def until_both_answer(model):
    answers = []
    with ThreadPoolExecutor(16) as threads:
        while len({pid for pid, _ in answers}) < 2:
            answers += map(json.loads, threads.map(model.send, range(16)))
    return answers


def two_models(cluster):
    with load(cluster, "editor") as editor, load(cluster, "verifier") as verifier:
        answers = until_both_answer(editor) + until_both_answer(verifier)
    while ray.available_resources().get("GPU") != 2:
        time.sleep(0.05)
    return {"processes": len({pid for pid, _ in answers}), "at_once": max(n for _, n in answers)}


def next_note(cluster, model):
    while len(cluster.notes()) < 2:
        model.send("task")
    return cluster.notes()[-1]


def one_fails_to_load(cluster):
    with load(cluster, "fussy") as model:
        return next_note(cluster, model)


def one_card_fails(cluster):
    with load(cluster, "sound") as model:
        model.send("fault")
        return next_note(cluster, model)


def every_card_fails(cluster):
    with load(cluster, "sound") as model:
        model.send("too large")


def an_unknown_fault(cluster):
    with load(cluster, "sound") as model:
        model.send("bug")


def poison(cluster):
    with load(cluster, "sound") as model:
        model.send("poison")


def dies_while_loading(cluster):
    load(cluster, "fatal")


def no_place(cluster):
    others = ray.util.placement_group([{"GPU": 1}] * 2)
    ray.get(others.ready())
    replicas.WAIT_SECONDS = 1
    load(cluster, "waiting")


outcomes = {}
ray.init(ADDRESS, log_to_driver=False)
for scenario in (
    two_models,
    one_fails_to_load,
    one_card_fails,
    every_card_fails,
    an_unknown_fault,
    poison,
    dies_while_loading,
    no_place,
):
    try:
        with ray_cluster("auto") as cluster:
            outcomes[scenario.__name__] = scenario(cluster)
    except VenireError as error:
        outcomes[scenario.__name__] = [error.exit_code, error.what]
MARK.write_text(json.dumps(outcomes))
