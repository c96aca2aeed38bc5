"""Builds that meet a bad service, are killed, or wait for batch jobs."""

import gc
import random
import signal
import sys
import time

import pytest
import yaml

from tests.support.fake_servers.gemini import KEY
from tests.support.studies.generated import GeneratedStudy
from venire._util.hashing import digest
from venire.api.benchmark import Benchmark
from venire.providers.images import ImageRequest, ImageResult, Price
from venire.specs.copy_template import copy_template
from venire.workspace.records.calls import CALLS

pytestmark = pytest.mark.slow

pytest.importorskip("google.genai")

FAULTS = ["429", "bare 429", "503", "hang", "cut", "refused", "text", "broken", "unmatched"]


def wait_for(condition, process):
    deadline = time.monotonic() + 120
    while not condition() and process.poll() is None:
        assert time.monotonic() < deadline
        time.sleep(0.002)


def assert_nothing_bought_twice(study, gemini):
    """A call has one reply on record, so asking again would orphan the one stored before."""
    with study.workspace() as workspace:
        recorded = {call.reply for call in workspace.records(CALLS).values()}
        stored = {digest(a.reply) for a in gemini.requests if workspace.holds(digest(a.reply))}
    assert stored
    assert stored <= recorded


def test_the_template_builds_through_every_fault_and_passes_the_image_gates(tmp_path, gemini):
    path = copy_template("cultural-pairs", tmp_path / "study")
    spec = yaml.safe_load(path.read_bytes())
    spec["pairs"]["generator"] |= {"requests_per_minute": 60_000, "timeout_seconds": 3}
    del spec["pairs"]["cue_check"]  # the fake server draws no subject
    path.write_text(yaml.safe_dump(spec))
    left = {"drawing": FAULTS[:-1], "edit": FAULTS[:]}

    def fault(request):
        """Each once on a drawing and once on an edit, and never twice for the same words."""
        faults = left["edit" if request.reference else "drawing"]
        new = [other.prompt for other in gemini.requests].count(request.prompt) == 1
        return faults.pop() if faults and new else None

    gemini.fault = fault
    benchmark = Benchmark(path)
    planned = benchmark.plan()
    built = benchmark.build()
    assert (built.items, built.missing) == (planned.items, ())
    assert gemini.billed_usd <= built.spent_usd <= planned.cost.budget_usd
    assert benchmark.build().calls == 0
    assert not any(left.values())

    kinds = ("images", "duplicates", "match", "balance")
    gates = [gate for gate in benchmark.validate().gates if gate.gate.startswith(kinds)]
    assert {gate.gate.partition("/")[0] for gate in gates} == set(kinds)
    assert not [gate for gate in gates if gate.blocks]


def test_a_build_killed_at_random_points_buys_nothing_twice(tmp_path, gemini):
    rng = random.Random(4)
    gemini.fault = lambda request: rng.choice(FAULTS) if rng.random() < 0.25 else None
    gemini.delay = 0.03
    study = GeneratedStudy(tmp_path, concepts=18, attempts=8, concurrency=4, timeout_seconds=1.5)
    study.generator["budget_usd"] = budget = 20
    kills = random.Random(1)
    for _ in range(4):
        goal = len(gemini.requests) + kills.randint(3, 7)
        with study.start_build() as process:
            wait_for(lambda goal=goal: len(gemini.requests) >= goal, process)
            time.sleep(kills.uniform(0, 0.08))
            process.kill()
            assert process.wait() != 0
            assert KEY.encode() not in process.stderr.read()
        assert gemini.billed_usd <= study.spent() + 1e-9 <= budget

    study.generator["budget_usd"] = budget = study.spent() + 1
    assert "budget" in study.build_until_stopped()[1].what
    assert gemini.billed_usd <= study.spent() + 1e-9 <= budget

    study.generator["budget_usd"] = 100
    assert study.build().items == 36
    assert_nothing_bought_twice(study, gemini)
    sent = len(gemini.requests)
    assert (study.build().calls, len(gemini.requests)) == (0, sent)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send SIGINT to a child")
def test_ctrl_c_keeps_the_answers_in_flight(tmp_path, gemini):
    gemini.delay = 1
    study = GeneratedStudy(tmp_path, concepts=3)
    with study.start_build() as process:
        wait_for(lambda: len(gemini.requests) == 3, process)
        process.send_signal(signal.SIGINT)
        assert b"3 calls in flight" in process.stderr.read()
    assert study.spent() == pytest.approx(gemini.billed_usd)
    gemini.delay = 0
    assert study.build().calls == 3
    assert len(gemini.requests) == 6


def test_batch_takes_two_rounds_at_half_the_price(tmp_path, gemini):
    study = GeneratedStudy(tmp_path, concepts=3)
    full = study.plan().cost.usd
    study.generator["batch"] = True
    assert study.plan().cost.usd == pytest.approx(full / 2)
    built = study.build()
    assert [len(job["results"]) for job in gemini.jobs.values()] == [3, 3]
    assert built.items == 6
    assert built.spent_usd == pytest.approx(gemini.billed_usd)
    assert {study.attempts(concept["id"])[0].outcome for concept in study.concepts} == {"matched"}


def test_edits_that_wait_for_a_batch_job_hold_no_images(tmp_path, gemini):
    def images_in_memory():
        found = gc.get_objects()
        edits = [one for one in found if type(one) is ImageRequest and one.reference]
        return len(edits) + sum(type(one) is ImageResult for one in found)

    before, held = images_in_memory(), []
    gemini.on_job = lambda event: held.append(images_in_memory()) if event == "poll" else None
    assert GeneratedStudy(tmp_path, concepts=3, batch=True).build().items == 6
    assert max(held) <= before
    assert sum(bool(request.reference) for request in gemini.requests) == 3


def test_an_edit_is_reserved_at_the_price_of_its_real_image(tmp_path, gemini, monkeypatch):
    def by_size(provider, request):
        usd = 1 if request.reference else 0.2
        return Price(usd, usd)

    monkeypatch.setattr("venire.providers.gemini.images.GeminiImages.price", by_size)
    study = GeneratedStudy(tmp_path, concepts=1, budget_usd=0.9)
    assert "could cost up to $1.00" in study.build_until_stopped()[1].what
    assert len(gemini.requests) == 1


def test_batch_sends_failed_entries_again_and_counts_refusals(tmp_path, gemini):
    study = GeneratedStudy(tmp_path, concepts=1, batch=True)
    gemini.script("503", "refused")
    study.build()
    assert [attempt.outcome for attempt in study.attempts("c0")] == ["refused", "matched"]
    assert study.spent() == pytest.approx(gemini.billed_usd)


def test_batch_stops_when_an_entry_keeps_failing(tmp_path, gemini):
    study = GeneratedStudy(tmp_path, batch=True)
    gemini.fault = lambda request: "503" if "thing 0" in request.prompt else None
    built, stopped = study.build_until_stopped()
    assert built.items == 2
    assert "c0-" in stopped.what
    assert study.spent() == pytest.approx(gemini.billed_usd)


@pytest.mark.parametrize("batch", [False, True])
def test_one_rejected_prompt_is_recorded_and_the_other_pairs_are_built(tmp_path, gemini, batch):
    study = GeneratedStudy(tmp_path, concepts=3, batch=batch)
    gemini.fault = lambda request: "400" if "thing 0" in request.prompt else None
    assert study.build().items == 4
    sent = len(gemini.requests)
    assert (study.build().items, len(gemini.requests)) == (4, sent)
    lost = study.table("outcomes").query("stage == 'build'")
    assert set(zip(lost["id"], lost["outcome"], strict=True)) == {
        ("c0-us", "turned_away"),
        ("c0-cn", "turned_away"),
    }
    assert "Unsupported aspect" in lost["detail"].iloc[0]
    assert study.spent() == pytest.approx(gemini.billed_usd)
    assert study.verify().passed


def test_a_fault_that_strikes_every_call_or_every_edit_stops_the_build(tmp_path, gemini):
    study = GeneratedStudy(tmp_path, concepts=40, concurrency=2)
    gemini.fault = lambda request: "400"
    assert "Unsupported aspect" in study.build_until_stopped()[1].what
    assert len(gemini.requests) < 10
    gemini.fault = lambda request: "400" if request.reference else None
    assert "Unsupported aspect" in study.build_until_stopped()[1].what
    assert sum(request.usd > 0 for request in gemini.requests) < 25


@pytest.mark.parametrize("batch", [False, True])
def test_a_build_goes_on_once_the_service_takes_edits_again(tmp_path, gemini, batch):
    study = GeneratedStudy(tmp_path, concepts=6, batch=batch)
    gemini.fault = lambda request: "400" if request.reference else None
    for _ in range(2):
        assert "every edit" in study.build_until_stopped()[1].what
    gemini.fault = lambda request: None
    assert study.build().items == 12
    assert sum(request.usd > 0 for request in gemini.requests) == 12


def test_a_rejected_concept_that_is_added_later_is_recorded_and_can_be_retried(tmp_path, gemini):
    GeneratedStudy(tmp_path, concepts=2).build()
    study = GeneratedStudy(tmp_path, concepts=3)
    gemini.fault = lambda request: "400"
    built = study.build()
    assert (built.items, "--retry-rejected" in built.notes[-1]) == (4, True)
    gemini.fault = lambda request: None
    assert (study.build().items, study.build(retry_rejected=True).items) == (4, 6)


def test_large_images_go_in_small_jobs_and_a_stuck_one_holds_up_no_other(tmp_path, gemini):
    study = GeneratedStudy(tmp_path, concepts=5, batch=True, options={"size": "4K"})
    gemini.stuck = {"batches/job0"}
    built, stopped = study.build_until_stopped()
    assert max(len(job["results"]) for job in gemini.jobs.values()) == 3
    assert (built.items, stopped.where) == (4, "batches/job0")
    gemini.stuck = set()
    assert study.build().items == len(gemini.requests) == 10


def test_batch_keeps_to_the_budget_and_the_size_of_a_job(tmp_path, gemini, monkeypatch):
    monkeypatch.setattr("venire.inference.batch_jobs.MAX_BYTES", 1000)
    study = GeneratedStudy(tmp_path, concepts=6, batch=True, budget_usd=0.7)
    built, stopped = study.build_until_stopped()
    assert "budget" in stopped.what
    assert built.items
    assert gemini.billed_usd <= 0.7
    study.generator["budget_usd"] = 10
    jobs, edits = len(gemini.jobs), sum(bool(request.reference) for request in gemini.requests)
    assert study.build().items == len(gemini.requests) == 12
    assert len(gemini.jobs) - jobs >= 6 - edits


@pytest.mark.parametrize("batch", [True, False])
def test_an_open_job_is_collected_by_the_next_build(tmp_path, gemini, batch):
    study = GeneratedStudy(tmp_path, batch=True)
    gemini.on_job = lambda event: "503" if event == "poll" else None
    assert "not available" in study.build_until_stopped()[1].what
    assert study.plan().cost.calls == 2
    gemini.on_job = lambda event: None
    study.generator["batch"] = batch
    assert study.build().items == len(gemini.requests) == 4
    assert study.spent() == pytest.approx(gemini.billed_usd)


def test_a_job_that_is_gone_is_given_up_only_after_a_warning(tmp_path, gemini):
    study = GeneratedStudy(tmp_path, batch=True)
    gemini.on_job = lambda event: "404" if event == "poll" and len(gemini.jobs) == 1 else None
    assert "does not know a batch job" in study.build_until_stopped()[1].what
    reserved = study.spent()
    assert len(gemini.jobs) == 1
    built = study.build()
    assert built.items == 4
    assert study.spent() == pytest.approx(reserved + built.spent_usd)
    assert study.spent() > gemini.billed_usd


def test_a_job_that_is_refused_costs_nothing(tmp_path, gemini):
    study = GeneratedStudy(tmp_path, batch=True)
    gemini.on_job = lambda event: "daily"
    assert "daily quota" in study.build_until_stopped()[1].what
    assert study.spent() == 0


def test_a_job_whose_id_never_arrives_is_found_by_its_label(tmp_path, gemini):
    study = GeneratedStudy(tmp_path, batch=True)
    gemini.on_job = lambda event: "cut" if event == "created" else None
    assert study.build().items == len(gemini.requests) == 4


@pytest.mark.parametrize("moment", ["create", "created", "poll"])
def test_batch_survives_a_kill(tmp_path, gemini, moment):
    study = GeneratedStudy(tmp_path, batch=True)

    def kill(event):
        if event != moment:
            return None
        process.kill()
        process.wait()
        return "503" if event == "create" else None

    gemini.on_job = kill
    with study.start_build() as process:
        assert process.wait(120) != 0
    assert len(gemini.jobs) == (moment != "create")
    # Nothing shows whether an unconfirmed job was started, so its reservation stands.
    unconfirmed = study.spent() if moment == "create" else 0
    gemini.on_job = lambda event: None
    assert study.build().items == len(gemini.requests) == 4
    assert study.spent() == pytest.approx(gemini.billed_usd + unconfirmed)
