"""A kind of content without images goes through every command."""

import json
from contextlib import ExitStack
from unittest.mock import patch

import pandera.pandas as pa
import pytest

import venire
from tests.support.cli import run_cli
from tests.support.fake_servers.chat import PRICE, gemini_chat_server
from tests.support.studies.image_files import FileStudy
from venire.builders.build_result import BuildResult, TablePlan
from venire.judges.conditions import Condition
from venire.judges.requests import JudgeRequest, single
from venire.judges.task import JudgeTask
from venire.providers.chat import ChatRequest, user
from venire.study.content_kind import ContentKind, content_kinds, register_kind
from venire.tables import CONTENT, SCHEMAS, Outcome
from venire.tables.columns import text
from venire.tables.content import ContentTable
from venire.tables.judgments import TASKS
from venire.validation.gates import registry
from venire.validation.gates.gate_result import Gate

pytestmark = pytest.mark.slow


def listed(file):
    path = file.folder / "claims.json"
    return json.loads(path.read_text("utf-8")) if path.exists() else {}


def build(file, workspace, limit, cluster):
    claims = listed(file).items()
    rows = [{"claim_id": name, "group_id": name, "claim": claim} for name, claim in claims if claim]
    dropped = [Outcome("claims", name, "no_text") for name, claim in claims if not claim]
    return BuildResult(rows, made=len(rows), cached=0, outcomes=dropped)


def requests(inputs):
    for row in inputs.rows.to_dict("records"):
        about = {"task": "claim", "question": "claim", "item_id": row["claim_id"]}
        prompt, parse = ChatRequest((user(row["claim"]),), 8), single({"Yes": 1.0}.get)
        yield JudgeRequest((Condition().columns() | about,), prompt, "Say Yes.", parse)


SCHEMA = pa.DataFrameSchema({name: text() for name in ("claim_id", "group_id", "split", "claim")})
CLAIMS = ContentKind(
    table=ContentTable("claims", SCHEMA, id="claim_id", tasks=("claim",)),
    description="a sentence",
    shown=("claim",),
    plan=lambda file, workspace: TablePlan(len(listed(file)), 0, len(listed(file))),
    build=build,
    judge_tasks=(JudgeTask("claim", "claims", (), requests),),
)


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    with ExitStack() as restored:
        for known in (content_kinds(), CONTENT, SCHEMAS, TASKS):
            restored.enter_context(patch.dict(known))
        register_kind(CLAIMS)
        yield with_claims(FileStudy(tmp_path / "study"), snow="Snow is white.", blank="").rated()


def with_claims(study, **claims):
    (study.folder / "claims.json").write_text(json.dumps(claims))
    return study


def test_it_is_released_verified_loaded_compared_and_pruned(study):
    first = study.release().path
    assert venire.verify(first).passed
    for streaming in (False, True):
        rows = venire.load(first, "claims", split="test", streaming=streaming)
        assert [row["claim"] for row in rows] == ["Snow is white."]

    with_claims(study.edit(version="1.0.1"), snow="Snow is blue.").build()
    changes = venire.diff(first, study.release().path).tables["claims"]
    assert (changes.words_changed, changes.image_changed) == (["snow"], [])

    assert "Deleted" in run_cli("prune", study.folder, "--delete").out
    assert study.verify().passed


def test_its_dropped_rows_are_counted_on_the_card_and_in_the_report(study):
    released = study.release()
    assert "Claims dropped | no text | 1" in (released.path / "README.md").read_text("utf-8")
    assert "Claims dropped<td>no text<td>1" in released.validation.report.read_text("utf-8")


def test_its_release_is_judged_audited_and_built_on(study, tmp_path, monkeypatch):
    release = study.release().path
    options = {"price": PRICE, "budget_usd": 1, "requests_per_minute": 60_000}
    with gemini_chat_server(monkeypatch) as server:
        server.respond = lambda request: "Yes"
        assert venire.judge(release, "gemini/seer", task="claim", **options).calls == 1
    assert venire.audit(release).table("replies")["question"].tolist() == ["claim"]

    later = FileStudy(tmp_path / "later", base=str(release))
    later.build()
    assert later.table("claims")["claim_id"].tolist() == ["snow"]


def test_a_later_gate_that_does_not_apply_leaves_the_version_released(study, monkeypatch):
    first = study.release().path
    later = Gate(lambda study: (), since=registry.method_version() + 1)
    monkeypatch.setattr(registry, "_GENERAL_GATES", [*registry._GENERAL_GATES, later])
    assert study.release().path == first
    assert venire.verify(first).passed
