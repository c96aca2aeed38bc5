"""A new kind of content goes through every stage, though no other file knows of it."""

import json
from contextlib import ExitStack
from unittest.mock import patch

import pandas as pd
import pandera.pandas as pa
import pytest
from markupsafe import Markup

import venire
from tests.support.cli import run_cli
from tests.support.fake_servers.chat import PRICE, gemini_chat_server
from tests.support.images import encoded, make_image
from tests.support.studies.image_files import FileStudy
from venire.builders.build_result import BuildResult, TablePlan
from venire.cards.markdown import escape
from venire.judges.conditions import Condition
from venire.judges.requests import JudgeRequest, single
from venire.judges.task import JudgeTask
from venire.providers.chat import ChatRequest, ImageRef, user
from venire.study.content_kind import ContentKind, content_kinds, register_kind
from venire.tables import CONTENT, SCHEMAS
from venire.tables.columns import sha256, text
from venire.tables.content import ContentTable
from venire.tables.judgments import TASKS
from venire.validation.gates.gate_result import Gate, none_allowed

pytestmark = pytest.mark.slow


def listed(file):
    return json.loads((file.folder / "captions.json").read_text("utf-8"))


def plan(file, workspace):
    return TablePlan(total=len(listed(file)), cached=0, to_make=len(listed(file)))


def build(file, workspace, limit, cluster):
    rows = [
        {"caption_id": name, "group_id": name, "caption": caption}
        | {"image": workspace.put(encoded(make_image(name), "PNG"))}
        for name, caption in listed(file).items()
    ]
    return BuildResult(rows, made=len(rows), cached=0)


def short_enough(study):
    rows = study.tables["captions"]
    long = rows.loc[rows["caption"].str.len() > 30, "caption_id"]
    yield none_allowed("captions/length", long, "All are short.", "Some are long.", "Cut them.")


def requests(inputs):
    for row in inputs.rows.to_dict("records"):
        about = {"task": "caption", "question": "caption", "item_id": row["caption_id"]}
        prompt = ChatRequest((user(ImageRef(row["image"]), f"True? {row['caption']}"),), 8)
        parse = single({"Yes": 1.0, "No": 0.0}.get)
        yield JudgeRequest((Condition().columns() | about,), prompt, "Yes or No.", parse)


def card_section(rows, urls):
    first = rows.iloc[0]
    return f"## Captions\n\n![{escape(first.caption)}]({urls([first.image])[first.image]})"


COLUMNS = {name: text() for name in ("caption_id", "group_id", "split", "caption")}
CAPTIONS = ContentKind(
    table=ContentTable(
        "captions",
        pa.DataFrameSchema(COLUMNS | {"image": sha256()}),
        id="caption_id",
        images=("image",),
        tasks=("caption",),
    ),
    description="an image with a sentence about it",
    shown=("image", "caption"),
    plan=plan,
    build=build,
    gates=(Gate(short_enough, since=2),),
    judge_tasks=(JudgeTask("caption", "captions", (), requests),),
    card_section=card_section,
    page_section=lambda rows, urls, reviewing: Markup("<h2>{} captions</h2>").format(len(rows)),
)


@pytest.fixture(autouse=True)
def registered():
    with ExitStack() as restored:
        for registry in (content_kinds(), CONTENT, SCHEMAS, TASKS):
            restored.enter_context(patch.dict(registry))
        register_kind(CAPTIONS)
        yield


def with_captions(study, **captions):
    (study.folder / "captions.json").write_text(json.dumps(captions))
    return study


def test_it_is_built_gated_released_verified_and_loaded(tmp_path, monkeypatch):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    study = with_captions(FileStudy(tmp_path / "study"), cat="A cat. " * 9, dog="A *dog*.")
    assert "24 items and 2 captions: 0 cached, 26 to make." in run_cli("plan", study.folder).out
    assert "2 captions" in study.build().review.read_text("utf-8")
    assert study.rated().blocking()["captions/length"].offenders == ("cat",)

    with_captions(study, dog="A *dog*.", cat="A cat.").build()
    first = study.release().path
    assert "<h2>2 captions</h2>" in study.validate().report.read_text("utf-8")
    card = (first / "README.md").read_text("utf-8")
    assert "It holds 2 captions." in card
    assert "| `captions` | an image with a sentence about it |" in card
    assert (first / card.partition(r"![A \*dog\*.](")[2].partition(")")[0]).is_file()
    assert venire.verify(first).passed
    assert venire.load(first, "captions", split="test")[0]["image"].size == (64, 64)

    with_captions(study.edit(version="1.0.1"), dog="A wolf.", cat="A cat.").build()
    changes = venire.diff(first, study.release().path)
    assert changes.tables["captions"].words_changed == ["dog"]

    next(study.folder.glob(f"workspace/files/*/{study.table('captions')['image'][0]}")).unlink()
    assert [one.what for one in study.verify().problems] == ["the image of caption dog"]


def test_it_is_judged_and_an_edit_makes_only_its_own_judgment_stale(tmp_path, monkeypatch):
    study = with_captions(FileStudy(tmp_path, baselines="seer"), cat="A cat.", dog="A dog.").rated()
    options = {"name": "seer", "price": PRICE, "budget_usd": 1, "requests_per_minute": 60_000}
    with gemini_chat_server(monkeypatch) as server:
        server.respond = lambda request: "Yes" if "cat" in request.text else "No"
        assert venire.judge(study.folder, "gemini/seer", task="caption", **options).calls == 2
    released = pd.read_parquet(study.release().path / "judgments")
    assert released.set_index("item_id")["value"].to_dict() == {"cat": 1, "dog": 0}
    assert venire.audit(study.folder).table("replies")["question"].tolist() == ["caption"]

    with_captions(study, cat="A cat.", dog="A wolf.").build()
    assert study.table("judgments")["item_id"].tolist() == ["cat"]


def test_releases_from_before_it_still_verify(format_1):
    assert venire.verify(format_1 / "releases/tiny-1.0.0").passed


def test_a_name_is_taken_once():
    with pytest.raises(ValueError, match="'captions' already"):
        register_kind(CAPTIONS)
