import threading
import time
import weakref
from collections import Counter
from contextlib import suppress

import pytest

from venire._util.errors import StoppedError
from venire.inference import runner
from venire.inference.runner import Call, Service, run_calls
from venire.providers.errors import BusyError, LostError
from venire.workspace.call_ledger import CallLedger
from venire.workspace.store import open_workspace


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr("venire.inference.rate_limiter.FIRST_BACKOFF_SECONDS", 0.0005)


def call(name, usd=1.0):
    return Call(name, name, usd, name)


def run(workspace, send, names="abc", budget=100, follow_up=lambda call: [], **limits):
    """Each call is reserved at $1 and costs $0.25."""
    service = Service(send, lambda raw: 0.25, **limits)
    stopped = run_calls(map(call, names), follow_up, service, CallLedger(workspace, budget))
    return stopped, CallLedger(workspace, budget)


def failing(*errors):
    left = list(errors)

    def send(task):
        if left:
            raise left.pop(0)
        return task.encode()

    return send


def test_answers_are_kept_and_never_asked_for_again(workspace):
    sent = []
    for names in ("aab", "abc"):
        _, ledger = run(workspace, lambda task: sent.append(task) or task.encode(), names)
    assert sent == ["a", "b", "c"]
    assert (ledger.reply("b"), ledger.spent_usd) == (b"b", 0.75)


def test_a_call_is_charged_on_disk_before_it_is_sent(workspace):
    def send(task):
        with open_workspace(workspace.root, write=False) as other:
            return str(CallLedger(other, None).spent_usd).encode()

    assert run(workspace, send, "a")[1].reply("a") == b"1.0"


def test_follow_ups_go_first_and_run_in_the_callers_thread(workspace):
    sent = []

    def follow_up(answered):
        assert threading.current_thread() is threading.main_thread()
        return [call(answered.key * 2)] if len(answered.key) == 1 else []

    run(workspace, lambda task: sent.append(task) or b"", "ab", follow_up=follow_up)
    assert sent == ["a", "aa", "b", "bb"]


@pytest.mark.parametrize(("budget", "concurrency", "most"), [(100, 3, 3), (2.9, 8, 2)])
def test_concurrency_and_budget_bound_the_calls_in_flight(workspace, budget, concurrency, most):
    in_flight, peaks = set(), []

    def send(task):
        in_flight.add(task)
        peaks.append(len(in_flight))
        time.sleep(0.1)
        in_flight.remove(task)
        return b""

    stopped, _ = run(workspace, send, "abcdef", budget, concurrency=concurrency)
    assert (stopped, max(peaks)) == (None, most)


def test_the_budget_stops_a_call_that_might_exceed_it(workspace):
    stopped, ledger = run(workspace, failing(), "abcdef", budget=1.5, concurrency=4)
    assert "$1.50" in stopped.what
    assert ledger.spent_usd == 0.75


def test_busy_replies_are_free_and_lost_calls_are_not(workspace):
    errors = BusyError("503"), BusyError("429", 0.01, too_fast=True), LostError("timeout")
    stopped, ledger = run(workspace, failing(*errors), "a")
    assert (stopped, ledger.spent_usd) == (None, 1.25)


def test_a_named_delay_holds_back_every_call(workspace):
    times, send = [], failing(BusyError("429", 0.2, too_fast=True))
    run(workspace, lambda task: times.append(time.monotonic()) or send(task))
    assert times[1] - times[0] >= 0.2


@pytest.mark.parametrize(
    ("error", "words", "spent"),
    [
        (BusyError("overloaded"), "overloaded", 0),
        (BusyError("later", 3600, too_fast=True), "60 minutes", 0),
        (LostError("timeout"), "in a row", runner.MAX_SILENT),
        (StoppedError("quota"), "quota", 0),
    ],
)
def test_an_outage_stops_the_run(workspace, error, words, spent):
    stopped, ledger = run(workspace, failing(*[error] * 1000), "abcdefgh")
    assert words in stopped.what
    assert ledger.spent_usd == spent


def test_one_call_that_always_hangs_does_not_hold_up_the_rest(workspace):
    sent = Counter()

    def send(task):
        sent[task] += 1
        if task == "a":
            raise LostError("timeout")
        return b""

    stopped, ledger = run(workspace, send)
    assert "for a in" in stopped.what
    assert sent == {"a": runner.MAX_LOST, "b": 1, "c": 1}
    assert ledger.answered("c")


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_whatever_ends_a_run_the_calls_in_flight_are_kept(workspace, error):
    def follow_up(answered):
        raise error

    def send(task):
        time.sleep(0.05 if task == "a" else 0.3)
        return b""

    with pytest.raises(error):
        run(workspace, send, "abc", follow_up=follow_up, concurrency=3)
    ledger = CallLedger(workspace, None)
    assert (all(map(ledger.answered, "abc")), ledger.spent_usd) == (True, 0.75)


def test_a_reply_survives_a_fault_in_reading_it(workspace):
    service = Service(str.encode, lambda raw: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run_calls([call("a")], lambda call: [], service, CallLedger(workspace, 5))
    assert CallLedger(workspace, 5).reply("a") == b"a"


def test_a_call_whose_image_cannot_be_read_costs_nothing(workspace, tmp_path):
    edit = Call("a", "a", 1.0, "edit", load=(tmp_path / "gone.png").read_bytes)
    with pytest.raises(FileNotFoundError):
        run_calls([edit], lambda call: [], Service(failing(), len), CallLedger(workspace, 5))
    assert CallLedger(workspace, 5).spent_usd == 0


def test_an_unknown_fault_in_sending_counts_as_spent(workspace):
    with pytest.raises(OSError, match="reset"):
        run(workspace, failing(OSError("reset")), "a")
    assert CallLedger(workspace, 5).spent_usd == 1


def test_a_reply_stored_just_before_a_kill_is_found(workspace):
    killed = CallLedger(workspace, 5)
    killed.reserve("a", 1.0)
    killed.store("a", b"answer")
    for _ in range(2):
        ledger = CallLedger(workspace, 5)
        assert (ledger.reply("a"), ledger.spent_usd) == (b"answer", 1.0)
    assert not any((workspace.root / "receipts").iterdir())


def test_calls_that_may_go_together_share_their_commits(workspace, monkeypatch):
    all_sent, commits = threading.Barrier(8), []
    monkeypatch.setattr(workspace.journal, "append", lambda *entry: commits.append(entry))
    seen = []

    def send(task):
        seen.append(len(commits))
        all_sent.wait(10)
        return b""

    assert run(workspace, send, "abcdefgh", concurrency=8)[1].spent_usd == 2
    assert seen == [1] * 8


def test_calls_that_were_reserved_and_never_sent_cost_nothing(workspace, monkeypatch):
    start, sent = threading.Thread.start, []

    def interrupted(thread):
        start(thread)
        raise KeyboardInterrupt

    monkeypatch.setattr(threading.Thread, "start", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run(workspace, lambda task: sent.append(task) or b"", "abc", concurrency=3)
    assert (sent, CallLedger(workspace, None).spent_usd) == (["a"], 0.25)


def test_a_reply_outlives_a_commit_that_fails(workspace):
    ledger = CallLedger(workspace, 5)
    ledger.reserve("a", 1.0)
    with pytest.raises(KeyError):
        ledger.settle({"a": (ledger.store("a", b"answer"), 0.25), "never reserved": ("", 0.25)})
    assert CallLedger(workspace, 5).reply("a") == b"answer"


def test_a_request_is_let_go_once_it_is_answered(workspace):
    class Edit:
        pass

    edits, most = weakref.WeakSet(), []

    def follow_up(answered):
        if len(answered.key) > 1:
            return []
        edits.add(edit := Edit())
        most.append(len(edits))
        return [Call(answered.key * 2, edit, 1.0, "edit")]

    run(workspace, lambda task: b"", "abcdefgh", follow_up=follow_up)
    assert max(most) <= 2


def test_a_reply_outlives_a_transaction_that_is_never_committed(workspace):
    ledger = CallLedger(workspace, 5)
    ledger.reserve("a", 1.0)
    with suppress(KeyboardInterrupt), workspace.transaction():
        ledger.settle({"a": (ledger.store("a", b"answer"), 0.25)})
        raise KeyboardInterrupt
    assert CallLedger(workspace, 5).reply("a") == b"answer"


def test_ctrl_c_while_calls_are_settled_leaves_each_at_its_cost(workspace, monkeypatch):
    settle, interrupts = CallLedger.settle, [KeyboardInterrupt]

    def interrupted(ledger, replies):
        if replies and interrupts:
            raise interrupts.pop()
        settle(ledger, replies)

    monkeypatch.setattr(CallLedger, "settle", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run(workspace, failing(BusyError("503", 60)), "abc", concurrency=3)
    assert CallLedger(workspace, None).spent_usd == 0.5
