import io
import json

import datasets
import pandas as pd
import pytest

from tests.support.fake_servers.chat import Fault, gemini_chat_server, openai_chat_server
from tests.support.files import files_of
from tests.support.images import make_image
from tests.support.studies.written import (
    MISPERCEIVED,
    MISREASONED,
    RESPONSE,
    VERSIONS,
    one_each,
    scripted_writer,
    written_study,
)
from venire import InputError, StoppedError

pytestmark = pytest.mark.slow

HEDGE, WORSE = "As far as can be told, ", (MISPERCEIVED, MISREASONED)


@pytest.fixture
def fake_chat(fake_chat):
    fake_chat.respond = scripted_writer()
    return fake_chat


def second(reasoning, answer):
    """The step and the reply of a writer whose second version is this."""
    return "rewrite", VERSIONS.format(MISPERCEIVED, f"{reasoning}\nFinal answer: {answer}")


def dropped(study):
    outcomes = study.table("outcomes").query("stage == 'triplets'")
    return outcomes.groupby("outcome")["count"].sum().to_dict()


@pytest.mark.parametrize(
    ("provider", "server"), [("openai", openai_chat_server), ("gemini", gemini_chat_server)]
)
def test_a_row_becomes_a_triplet_once_and_at_the_planned_cost(
    tmp_path, monkeypatch, provider, server
):
    with server(monkeypatch) as fake_chat:
        fake_chat.respond = scripted_writer()
        study = written_study(tmp_path, fake_chat, one_each("ab"), provider)
        plan = study.plan()
        assert not (tmp_path / "workspace").exists()
        built = study.build()
        assert (plan.to_make, plan.cost.calls, built.calls, built.made) == (2, 10, 10, 2)
        assert built.spent_usd == pytest.approx(fake_chat.billed_usd)
        assert built.spent_usd < plan.cost.usd_at_worst
        assert (study.plan().cost.calls, study.build().cached, len(fake_chat.requests)) == (
            0,
            2,
            10,
        )
    assert all(len(request.images) == 1 for request in fake_chat.requests)
    row = study.table("triplets").iloc[0]
    responses = [row["correct"], row["misperceived"], row["misreasoned"]]
    assert responses == [RESPONSE, MISPERCEIVED, MISREASONED]
    assert (row["fact_question"], row["fact_answer"]) == ("How many are in front?", "2")
    assert sorted(json.loads(row["fact_choices"])) == ["1", "2", "4"]
    released = b"".join(files_of(study.release().path).values())
    assert not any(secret in released for secret in (b"127.0.0.1", b"rows.csv"))


def test_every_drop_is_counted_by_its_reason(tmp_path, fake_chat):
    slips = {
        "not_confirmed": ("check", "Yes and no."),
        "too_few_facts": ("facts", f"- Boats\n- boats\n- Water\n- {'x' * 151}"),
        "no_versions": ("rewrite", MISPERCEIVED),
        "same_versions": ("rewrite", VERSIONS.format(MISPERCEIVED, MISPERCEIVED)),
        # The paper's filter would keep these two.
        "no_final_answer": ("rewrite", VERSIONS.format(MISPERCEIVED, "It is nine.")),
        "right_answer": ("rewrite", VERSIONS.format(MISPERCEIVED, r"So \boxed{Three}.")),
        "same_answer": second("I see six boats and one more. That makes five.", 5),
        "same_wrong_fact": second("With four boats ahead and one behind, it is nine.", 9),
        "true_fact_kept": second("I see two boats and six more. That makes nine.", 9),
        "fact_not_stated": second("The water is full of boats.", "many"),
        "mentions_other_value": second("I see six boats, not two, and one more: nine.", 9),
        "uneven_wording": ("rewrite", VERSIONS.format(*(HEDGE + text for text in WORSE))),
        "not_clearly_wrong": ("compare", "Yes"),
        "no_direct_question": ("direct", "Question: How many?\nTrue: 2\nFalse: two"),
        "telling_question": ("direct", "Question: Are there 2?\nTrue: 2\nFalse: 4"),
        "reply_refused": ("facts", Fault("refused")),
        "reply_truncated": ("rewrite", Fault("long")),
    }
    unasked = {
        "no_image": {"image": ""},
        "unreadable_image": {"image": "gone.png"},
        "no_question": {"question": "<image>"},
        "no_answer": {"answer": ""},
        "no_response": {"response": ""},
        "think_tags": {"response": "<think>Hm.</think> 3"},
        "too_long": {"response": "x" * 1601},
        "yes_or_no": {"answer": "Yes."},
        "duplicate": {},
    }
    fake_chat.respond = scripted_writer(slips)
    study = written_study(
        tmp_path, fake_chat, [{}, *({"question": q} for q in slips), *unasked.values()]
    )
    built = study.build()
    assert dropped(study) == dict.fromkeys([*slips, *unasked], 1)
    assert (built.triplets, built.missing, study.build().calls) == (1, (), 0)
    assert any("1 kept of 27 rows" in note for note in built.notes)
    listing = pd.read_csv(tmp_path / "reports" / "dropped-triplets.csv").set_index("reason")
    assert listing.loc["not_confirmed", "last_reply"] == "Yes and no."
    assert not study.blocking()


def test_a_limit_and_a_budget_stop_the_work_and_nothing_is_asked_twice(tmp_path, fake_chat):
    study = written_study(tmp_path, fake_chat, one_each("abcd"))
    first = study.build(limit=1)
    assert (first.triplets, len(first.missing), first.calls) == (1, 3, 5)
    assert "complete" in study.blocking()

    model = study.data["triplets"]["written"]["writer"]
    model["budget_usd"] = first.spent_usd + 0.045
    with pytest.raises(StoppedError, match="budget"):
        study.save().build()
    assert 5 < len(fake_chat.requests) < 20
    assert fake_chat.billed_usd <= model["budget_usd"]
    assert study.plan().cost.calls == 20 - len(fake_chat.requests)
    model["budget_usd"] = 5
    assert (study.save().build().triplets, len(fake_chat.requests)) == (4, 20)


def test_copies_of_an_image_share_a_split(tmp_path, fake_chat):
    copies = [{"image": f"{name}.bmp", "question": "How many ships?"} for name in "abcd"]
    study = written_study(tmp_path, fake_chat, [*one_each("abcd"), *copies])
    for name in "abcd":
        make_image(name).save(tmp_path / "images" / f"{name}.bmp")
    study.edit(splits={"train": 0.5, "test": 0.5}).build()
    groups = study.table("triplets").groupby(["split", "group_id"]).size()
    assert list(groups) == [2] * 4
    assert groups.groupby("split").size().to_dict() == {"test": 2, "train": 2}


def test_a_correct_response_gets_the_line_that_the_worse_ones_have(tmp_path, fake_chat):
    study = written_study(tmp_path, fake_chat, [{"response": RESPONSE.partition("\n")[0]}])
    study.build()
    assert study.table("triplets")["correct"][0] == RESPONSE


def test_a_hub_dataset_without_responses(tmp_path, fake_chat, hub):
    image, table = io.BytesIO(), io.BytesIO()
    make_image("a").save(image, "PNG")
    rows = [
        {"image": {"bytes": image.getvalue()}, "query": "<image>\nHow many?", "label": labels}
        for labels in (["three", "3", "3"], ["3", "5"])
    ]
    datasets.Dataset.from_list(rows).cast_column("image", datasets.Image()).to_parquet(table)
    repo = hub.add("lab/boats", {"data/train-00000-of-00001.parquet": table.getvalue()})
    columns = {"question": "query", "answer": "label", "response": None}
    source = {"repo": "lab/boats", "revision": "main"}
    study = written_study(tmp_path, fake_chat, [], file=None, hub=source, columns=columns)
    assert study.plan().cost.calls >= study.build().calls
    (row,) = study.table("triplets").to_dict("records")
    assert (row["question"], row["answer"], row["correct"]) == ("How many?", "3", RESPONSE)
    about = {"dataset": f"lab/boats@{repo.head}", "correct_by": "model"}
    assert json.loads(row["provenance"]).items() >= about.items()
    assert dropped(study) == {"right_answer": 1}


@pytest.mark.parametrize(
    ("rows", "keys", "words"),
    [
        ([{}], {"columns": {"response": "chosen"}}, "response: null"),
        ([{"image": "gone.png"}], {}, "No row has a readable image"),
        ([{}], {"file": None}, "needs a dataset"),
        ([{}], {"budget": None}, "no budget"),
    ],
)
def test_mistakes_are_explained_before_any_call(tmp_path, fake_chat, rows, keys, words):
    with pytest.raises(InputError, match=words):
        written_study(tmp_path, fake_chat, rows, **keys).build()
    assert fake_chat.requests == []


def test_a_dataset_may_lie_under_the_home_folder(tmp_path, fake_chat, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    study = written_study(tmp_path, fake_chat, one_each("a"), file="~/images/rows.csv")
    assert study.build().triplets == 1
