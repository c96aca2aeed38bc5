"""A release is verified by the gates and statistics of the method version that made it."""

import json
from dataclasses import dataclass, field, replace

import pytest

import venire
from tests.support.cli import run_cli
from tests.support.files import files_of
from tests.support.releases import reseal
from venire.validation.agreement import of_study
from venire.validation.agreement.pools import Agreement
from venire.validation.gates import registry
from venire.validation.gates.gate_result import Gate, decided

pytestmark = pytest.mark.slow

RELEASE = "releases/tiny-1.0.0"
TODAY = registry.method_version()


@pytest.fixture
def add_gate(monkeypatch):
    """Registers an always-on gate, as the next version of venire might."""
    monkeypatch.setattr(registry, "_GENERAL_GATES", [*registry._GENERAL_GATES])

    def add(least):
        def enough_items(study):
            count = len(study.items)
            yield decided("size", count >= least, f"There are {count} items.", "Add items.")

        registry.register_gate(Gate(enough_items, since=TODAY + 1))

    return add


def manifest_of(release):
    return json.loads((release / "manifest.json").read_text("utf-8"))


def test_a_release_of_0_1_0_verifies_with_a_new_gate_that_it_would_pass(format_1, add_gate):
    before = venire.verify(format_1 / RELEASE)
    add_gate(least=1)
    after = venire.verify(format_1 / RELEASE)
    assert (after.passed, after.gates) == (True, before.gates)
    assert not any("size" in note for note in after.notes)


def test_a_new_gate_that_it_would_fail_is_a_note(format_1, add_gate):
    add_gate(least=100)
    result = run_cli("verify", format_1 / RELEASE)
    assert result.code == 0
    assert "the gate size would not pass: There are 8 items." in " ".join(result.out.split())
    study = venire.Benchmark(format_1)
    study.build()
    assert "size" in [gate.gate for gate in study.validate().gates if gate.blocks]


def test_a_new_release_records_the_new_version_and_is_held_to_it(study, add_gate):
    add_gate(least=1)
    release = study.rated().release().path
    assert manifest_of(release)["methods"] == TODAY + 1
    found = venire.verify(release)
    assert (found.passed, found.notes, found.gates[-1].gate) == (True, (), "size")

    reseal(release, methods=TODAY)
    assert "gates.json does not follow" in venire.verify(release).problems[0]

    reseal(release, methods=TODAY + 2)
    with pytest.raises(venire.InputError, match="Upgrade venire"):
        venire.verify(release)


def test_no_release_escapes_the_gates_by_a_version_of_zero(format_1):
    reseal(format_1 / RELEASE, methods=0)
    with pytest.raises(venire.CheckError, match="manifest is damaged"):
        venire.verify(format_1 / RELEASE)


def test_a_new_statistic_is_absent_from_old_releases(format_1, study, monkeypatch):
    @dataclass(frozen=True)
    class WithMore(Agreement):
        pool_count: int | None = field(default=None, metadata={"since": TODAY + 1})

    def with_more(*arguments, compute=of_study.agreement, **options):
        found = compute(*arguments, **options)
        return WithMore(**vars(found), pool_count=len(found.pools))

    monkeypatch.setattr(of_study, "agreement", with_more)
    monkeypatch.setattr(registry, "_LAST_METHOD_CHANGE", TODAY + 1)
    assert venire.verify(format_1 / RELEASE).passed
    release = study.rated().release().path
    statistics = json.loads((release / "statistics.json").read_text("utf-8"))
    assert statistics["questions"]["liking"]["pool_count"] == 2
    assert venire.verify(release).passed


def test_a_changed_statistic_is_a_note(study, monkeypatch):
    release = study.rated().release().path

    def fewer_raters(study, question, data=of_study.question_data):
        found = data(study, question)
        kept = found.ratings[found.ratings["rater"].ne(found.ratings["rater"].max())]
        return replace(found, ratings=kept) if study.uses(TODAY + 1) else found

    monkeypatch.setattr(of_study, "question_data", fewer_raters)
    monkeypatch.setattr(registry, "_LAST_METHOD_CHANGE", TODAY + 1)
    found = venire.verify(release)
    assert found.passed
    assert "its statistics would differ: questions.liking" in found.notes[0]


def test_the_same_content_from_another_venire_counts_as_released(study):
    release = study.rated().release().path
    reseal(release, venire="0.0.9")
    before = files_of(release)
    assert files_of(study.release().path) == before

    (release / "README.md").write_text("Another card.")
    reseal(release)
    with pytest.raises(venire.InputError, match="already released, with other content"):
        study.release()
