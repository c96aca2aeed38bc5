"""Items from a table of prompts and outputs."""

import io
import re
from collections import Counter

import datasets
import pandas as pd
import pytest
from PIL import Image

import venire
from tests.support.images import encoded, make_image
from tests.support.studies.outputs import BETTER, QUALITY, OutputStudy, battles, outputs
from venire import InputError

pytestmark = pytest.mark.slow

TEXTS = [
    "def f(x):\n    if x:\n\treturn '<b>' & $y\n\n# Done",
    "    indented\n    twice",
    '- one\n- two, "three"',
    "=SUM(A1:A3)",
    "मैं पैसे कैसे बचा सकता हूं?",
    "مرحبا (123) بالعالم",
    "007",
    "None",
    "1.10",
]


def scored(tmp_path, rows, **keys):
    return OutputStudy(tmp_path, rows, **{"questions": QUALITY} | keys)


@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx", "parquet", "json", "jsonl"])
def test_a_response_is_the_same_text_in_any_format(tmp_path, ending):
    frame = pd.DataFrame({"Question": "Well?", "Response": TEXTS, "notes": "x"})
    if ending == "xlsx":  # where it would be a formula
        frame = frame[~frame["Response"].str.startswith("=")]
    path = tmp_path / f"mine.{ending}"
    {
        "csv": lambda: frame.to_csv(path, index=False, lineterminator="\r\n"),
        "tsv": lambda: frame.to_csv(path, index=False, sep="\t"),
        "xlsx": lambda: frame.to_excel(path, index=False),
        "parquet": lambda: frame.to_parquet(path),
        "json": lambda: frame.to_json(path, orient="records"),
        "jsonl": lambda: frame.to_json(path, orient="records", lines=True),
    }[ending]()
    study = scored(tmp_path, [], items={"file": path.name, "columns": {"prompt": "question"}})
    notes = " ".join(study.build().notes)
    assert "did not read notes" in notes
    assert "numbered from 0" in notes
    items = study.table("items")
    assert list(items["response"]) == list(frame["Response"])
    assert (items["group_id"].nunique(), items["image"].count()) == (1, 0)


def test_every_faulty_row_is_named_with_a_fix_and_nothing_is_imported(tmp_path):
    study = OutputStudy(tmp_path, battles(3))
    study.build()
    before, rows = study.stored_table("items"), battles(4)
    rows[1]["response_b"], rows[4]["id"], rows[6]["image"] = " ", rows[0]["id"], "lost.png"
    rows[7]["split"] = "a b"
    with pytest.raises(InputError) as refused:
        study.write(rows).build()
    found = re.findall(r"- (.+)\n  where: rows.jsonl, line (\d)\n  fix: .+", str(refused.value))
    assert [line for _, line in found] == ["2", "5", "7", "8"]
    causes = (
        "no `response_b`",
        "'q000-zm' stands already, in rows.jsonl, line 1",
        "lost.png",
        "a b",
    )
    assert all(cause in what for cause, (what, _) in zip(causes, found, strict=True))
    assert study.stored_table("items").equals(before)


@pytest.mark.parametrize(
    ("row", "what"),
    [
        ({"question": "?", "response_a": "x", "response_b": "y"}, "no input"),
        ({"prompt": "?", "response_a": "x"}, "needs both response_a and response_b"),
        ({"prompt": "?", "response": "x"}, "these rows do not have two"),
        ({"prompt": "?", "response": "x", "response_a": "x", "response_b": "y"}, "both one"),
        ({"prompt": ["?", "!"], "response_a": "x", "response_b": "y"}, "prompt.0"),
    ],
)
def test_columns_that_do_not_fit_the_questions(tmp_path, row, what):
    with pytest.raises(InputError, match=what):
        OutputStudy(tmp_path, [row]).build()


def test_a_path_reaches_into_lists_and_objects(tmp_path):
    row = {"query": "Well?", "answers": [{"text": "Yes."}, {"text": "No."}]}
    columns = {"prompt": "query", "response_a": "answers.0.text", "response_b": "answers.1.text"}
    study = OutputStudy(tmp_path, [row, row], items={"file": "rows.jsonl", "columns": columns})
    study.build()
    assert study.table("items").loc[0, ["response_a", "response_b"]].tolist() == ["Yes.", "No."]


@pytest.mark.parametrize("on_hub", [False, True])
def test_images_inside_a_parquet_file_and_on_the_hub(tmp_path, hub, on_hub):
    def image(name):
        return name and {"bytes": encoded(make_image(name), "PNG"), "path": None}

    rows = [
        {"key": f"r{n}", "prompt": "Draw it.", "image": image(given), "drawn": image(f"out{n}")}
        for n, given in enumerate(["in", "in", None])
    ]
    data = datasets.Dataset.from_list(rows)
    for name in ("image", "drawn"):
        data = data.cast_column(name, datasets.Image())
    data.to_parquet(file := io.BytesIO())
    (tmp_path / "rows.parquet").write_bytes(file.getvalue())
    hub.add("lab/drawn", {"data/train-00000-of-00001.parquet": file.getvalue()})
    source = (
        {"hub": {"repo": "lab/drawn", "revision": "main"}} if on_hub else {"file": "rows.parquet"}
    )
    columns = {"id": "key", "response_image": "drawn"}
    study = scored(tmp_path, [], items=source | {"columns": columns})
    assert (study.plan().to_make, study.build().made, study.build().made) == (3, 3, 0)
    items = study.table("items").set_index("item_id")
    assert (items["image"].nunique(), items["response_image"].nunique()) == (1, 3)
    assert items["group_id"]["r0"] == items["group_id"]["r1"] != items["group_id"]["r2"]
    assert study.verify().passed


def test_changing_one_response_makes_only_that_items_ratings_stale(tmp_path):
    study = OutputStudy(tmp_path).voted()
    rows = battles()
    rows[5]["response_b"] += " And more."
    rows[6]["model_a"] = "renamed"  # which no rater saw
    study.write(rows[::-1])
    with pytest.raises(InputError, match="changed since the last build"):
        study.validate()
    assert study.plan().stale == 4
    assert study.build().made == 1
    ratings = study.table("ratings")
    assert set(ratings.query("status == 'stale'")["item_id"]) == {rows[5]["id"]}
    assert Counter(ratings["status"]) == {"ok": 140, "stale": 4}
    study.write(battles()).build()
    assert set(study.table("ratings")["status"]) == {"ok"}


def test_swapping_the_two_outputs_makes_their_votes_stale(tmp_path):
    study = OutputStudy(tmp_path).voted()
    row = study.rows[0]
    row["response_a"], row["response_b"] = row["response_b"], row["response_a"]
    study.write(study.rows).build()
    assert set(study.table("ratings").query("status == 'stale'")["item_id"]) == {row["id"]}


def test_an_output_image_is_stale_when_its_pixels_change_and_not_its_compression(tmp_path):
    study = OutputStudy(tmp_path, battles(2)).with_images()
    study.build()
    study.annotate.simulate()
    changed, recompressed = (tmp_path / row["image_b"] for row in study.rows[:2])
    make_image("another").save(changed)
    Image.open(recompressed).save(recompressed, compress_level=0)
    assert study.build().made == 1
    assert set(study.table("ratings").query("status == 'stale'")["item_id"]) == {"q000-zm"}


def drawing(tmp_path, most, rows, **keys):
    items = {"file": "rows.jsonl", "comparisons": most}
    study = OutputStudy(tmp_path, rows, items=items, questions=BETTER, **keys)
    study.build()
    return study


def many_models(models=7, prompts=20):
    return [
        {"prompt": f"Question {n}?", "model": f"m{model}", "response": f"Answer {n}, {model}"}
        for n in range(prompts)
        for model in range(models)
    ]


def test_drawn_comparisons_are_balanced_and_follow_the_seed_and_not_the_rows_order(tmp_path):
    items = drawing(tmp_path / "one", 84, many_models()).table("items")
    assert len(items) == 84
    as_a, as_b = (Counter(items[f"model_{side}"]) for side in "ab")
    assert {as_a[model] + as_b[model] for model in as_a} <= {23, 24, 25}
    assert max(abs(as_a[model] - as_b[model]) for model in as_a) <= 3
    assert len(set(map(frozenset, zip(items["model_a"], items["model_b"], strict=True)))) == 21
    assert items["prompt"].nunique() == 20
    for item in items.itertuples():
        assert item.response_b == f"Answer {item.prompt[9:-1]}, {item.model_b[1:]}"
    again = drawing(tmp_path / "two", 84, many_models()[::-1]).table("items")
    other = drawing(tmp_path / "three", 84, many_models(), seed=5).table("items")
    assert list(again["item_id"]) == list(items["item_id"]) != list(other["item_id"])


def test_the_fewest_comparisons_connect_every_model(tmp_path):
    items = drawing(tmp_path, 6, many_models()).table("items")
    reached = {"m0"}
    for _ in range(6):
        pairs = map(set, zip(items["model_a"], items["model_b"], strict=True))
        reached = reached.union(*(pair for pair in pairs if pair & reached))
    assert len(reached) == 7


def test_more_comparisons_or_another_model_keep_those_that_were_drawn(tmp_path):
    study = drawing(tmp_path, 30, many_models())
    before = set(study.table("items")["item_id"])
    study.write(many_models(8)).edit(items={"file": "rows.jsonl", "comparisons": 40}).build()
    items = study.table("items")
    assert before < set(items["item_id"])
    assert items[["model_a", "model_b"]].eq("m7").any(axis=1).sum() >= 8


def test_equal_outputs_are_not_compared(tmp_path):
    rows = [
        row | {"response": "Same."} if row["model"] < "m2" else row for row in many_models(3, 2)
    ]
    items = drawing(tmp_path, 99, rows).table("items")
    assert len(items) == 4
    assert items["response_a"].ne(items["response_b"]).all()


@pytest.mark.parametrize(
    ("most", "rows", "what"),
    [
        (3, many_models(), "Raise `comparisons` to 6"),
        (
            9,
            [*many_models(2), {"prompt": "Own?", "model": "x", "response": "!"}],
            "ranked together",
        ),
        (9, [*outputs(2), outputs(1)[0]], "answered this input already"),
        (9, many_models(1), "one model's"),
    ],
)
def test_comparisons_that_cannot_be_drawn(tmp_path, most, rows, what):
    with pytest.raises(InputError, match=what):
        drawing(tmp_path, most, rows)


@pytest.mark.parametrize("template", ["rubric-scores", "pairwise"])
def test_a_template_runs_out_of_the_box(tmp_path, template):
    venire.init(template, tmp_path)
    study = venire.Benchmark(tmp_path)
    study.build()
    study.annotate.simulate()
    assert venire.verify(study.release().path).passed
    assert pd.read_csv(tmp_path / "reports" / "models.csv")["model"].nunique() == 3


def rated_drawing(tmp_path):
    study = drawing(tmp_path, 20, many_models(3), pools={"us": {}})
    votes = study.table("items")[["item_id"]].assign(rater="ann", value="a")
    study.annotate.import_ratings(votes)
    return study


def test_a_renamed_model_keeps_its_pairs_and_their_ratings(tmp_path):
    study = rated_drawing(tmp_path)
    for name in ("Renamed", "again"):
        study.write([row | {"model": row["model"].replace("m1", name)} for row in many_models(3)])
        assert study.build().made == 0
        assert set(study.table("ratings")["status"]) == {"ok"}
        assert name in set(study.table("items")["model_a"])


def test_a_new_model_evicts_no_rated_pair(tmp_path):
    study = rated_drawing(tmp_path)
    with pytest.raises(InputError, match="Raise `comparisons` to 22"):
        study.write(many_models(5)).build()
    study.edit(items={"file": "rows.jsonl", "comparisons": 22}).build()
    assert set(study.table("ratings")["status"]) == {"ok"}


def test_rows_on_one_input_must_share_their_split(tmp_path):
    rows = [
        row | {"split": "train" if n == 1 else "test"} for n, row in enumerate(many_models(2, 2))
    ]
    with pytest.raises(InputError, match=r"`split` differs from that of rows.jsonl, line 1"):
        drawing(tmp_path, 2, rows)


def test_a_path_that_leads_nowhere_is_an_error(tmp_path):
    rows = [{"turns": [{"content": "Well?"}] * 2, "response": "Yes.", "image": "x.png"}] * 2
    items = {"file": "rows.jsonl", "columns": {"prompt": "turns.0.text"}}
    with pytest.raises(InputError, match=r"'turns.0.text' .* is in no row"):
        scored(tmp_path, rows, items=items).build()


def test_code_keeps_its_indentation_and_binary_text_is_text(tmp_path):
    texts = ["    return x", "\tx = 1\nprint(x)", "hello"]
    pd.DataFrame({"prompt": "?", "response": map(str.encode, texts)}).to_parquet(
        tmp_path / "r.parquet"
    )
    study = scored(tmp_path, [], items={"file": "r.parquet"})
    study.build()
    assert list(study.table("items")["response"]) == texts
