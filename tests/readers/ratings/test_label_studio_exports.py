import json

import pandas as pd
import pytest

from tests.support.paths import EXPORTS
from tests.support.reading import read_ratings
from venire._util.errors import InputError
from venire.readers.inputs import RatingInput
from venire.readers.options import RatingOptions
from venire.readers.ratings.load import read_tasks

US_ROSTER = [f"us{n}@example.org" for n in range(1, 6)]


def exports(project):
    return pytest.mark.parametrize("name", sorted(p.name for p in EXPORTS.glob(f"{project}.*")))


def is_flat(name):
    return name.endswith((".csv", ".min.json"))


def by_annotation(rows):
    return {
        (item, rater.partition("@")[0]): group.sort_values("question")["value"].tolist()
        for (item, rater), group in rows.groupby(["item", "rater"])
    }


def task(number, data, *annotations):
    return {"id": number, "data": data, "annotations": list(annotations)}


def annotation(user, day=1, extra=(), **values):
    return {
        "id": 10 * user + day,
        "completed_by": user,
        "created_at": f"2026-01-0{day}T00:00:00Z",
        "result": [{"from_name": name, "value": value} for name, value in values.items()],
        **dict(extra),
    }


def saved(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(content))
    return path


@exports("us")
def test_the_us_project(name):
    file = read_ratings([EXPORTS / name], RatingOptions())
    expected = {
        ("007", "us1"): [5, 4, 3, 2],
        ("007", "us2"): [4, 4, 3, 2],
        ("007", "us3"): [5, 5, 3, 1],
        ("007", "us4"): [3, 4, 2, 2],
        ("007", "us5"): [4, 3, 3, 3],
        ("1e3", "us1"): [2, 2, 2, 2],
        ("1e3", "us2"): [4, 3, 3, 3],
        ("img-c", "us1"): [2, 3, 4, 5],
        ("img-c", "us2"): [4, 2],
        ("img-c", "us4"): [9, 3, 3, 3],
        ("img-c", "cn1"): [1, 2, 1, 2],
    }
    set_aside = {"empty": 1, "superseded": 1}
    if is_flat(name):
        expected["img-c", "admin"] = [3, 3, 3, 3]
    else:
        set_aside |= {"skipped": 3, "ground truth": 1}
    assert by_annotation(file.rows) == expected
    assert set_aside.items() <= file.set_aside.items()
    assert file.rows["label_studio"].all()
    assert set(file.rows["flag"]) == set(file.rows["pool"]) == {""}

    valid = file.rows[file.rows["rater"].isin(US_ROSTER) & file.rows["value"].between(1, 5)]
    assert len(valid) == 37
    sums = valid.groupby("question")["value"].sum().to_dict()
    assert sums == {"q1": 33, "q2": 31, "q3": 28, "q4": 23}


@exports("cn")
def test_the_cn_project(name):
    rows = read_ratings([EXPORTS / name], RatingOptions()).rows
    flagged = {("007", "cn1"): [5, 4, 2, 3]}
    clean = {("007", "cn2"): [4, 4, 4, 4], ("img-d", "cn2"): [1, 2, 3, 4]}
    assert by_annotation(rows) == flagged | clean
    assert by_annotation(rows[rows["flag"] == "overwritten"]) == ({} if is_flat(name) else flagged)


@exports("stars")
def test_the_stars_project(name):
    rows = read_ratings([EXPORTS / name], RatingOptions()).rows
    assert rows[["item", "question", "answer", "value", "seconds"]].to_numpy().tolist() == [
        ["007", "q1", "4", 4, 3.135],
        ["007", "q3", "5 非常同意", 5, 3.135],
    ]


def test_drafts_and_predictions_are_counted_and_rows_know_their_annotation():
    file = read_ratings([EXPORTS / "us.all.json"], RatingOptions())
    assert (file.set_aside["draft"], file.set_aside["prediction"]) == (2, 2)
    assert file.where(file.rows["value"].idxmax()) == "us.all.json, task 3, annotation 187"


def test_several_exports_are_pools_unless_grouped():
    us, cn = EXPORTS / "us.json", EXPORTS / "cn.csv"
    rows = read_ratings([us, cn], RatingOptions()).rows
    assert rows["pool"].value_counts().to_dict() == {"us": 42, "cn": 12}
    file = read_ratings(
        [RatingInput(us, "a"), RatingInput(EXPORTS / "us.snapshot.json", "a")], RatingOptions()
    )
    assert file.rows["pool"].value_counts().to_dict() == {"a": 42}
    assert file.set_aside["identical repeat"] == 42


def test_flags_pick_questions_and_data_keys():
    options = RatingOptions(item="image", value=("q2",), by=("hidden_model",))
    for name in ("cn.json", "cn.csv", "cn.min.json"):
        rows = read_ratings([EXPORTS / name], options).rows
        assert set(rows[["item", "question", "hidden_model"]].itertuples(index=False)) == {
            ("bench/i0.png", "q2", "model-b"),
            ("bench/i3.png", "q2", "model-a"),
        }
    with pytest.raises(InputError, match="Nobody answered 'q9'"):
        read_ratings([EXPORTS / "cn.json"], RatingOptions(value=("q9",)))
    with pytest.raises(InputError, match="data has no 'picture'"):
        read_ratings([EXPORTS / "cn.json"], RatingOptions(item="picture"))


def test_flat_exports_survive_other_tools(tmp_path):
    expected = by_annotation(read_ratings([EXPORTS / "us.json"], RatingOptions()).rows)
    resaved = pd.read_csv(EXPORTS / "us.all.csv", dtype={"item_id": str}).rename(columns=str.upper)
    resaved.to_csv(tmp_path / "resaved.csv", sep=";", index=False)
    records = json.loads((EXPORTS / "us.min.json").read_text(encoding="utf-8"))
    saved(tmp_path / "sorted.json", [dict(sorted(record.items())) for record in records])
    (tmp_path / "users.json").write_bytes((EXPORTS / "users.json").read_bytes())
    for name in ("resaved.csv", "sorted.json"):
        found = by_annotation(read_ratings([tmp_path / name], RatingOptions()).rows)
        assert found == expected | {("img-c", "admin"): [3, 3, 3, 3]}


def test_any_projects_controls():
    answers = {
        "size": {"number": 2.5},
        "tags": {"choices": ["b", "a"]},
        "why": {"text": ["because"]},
        "box": {"x": 1, "choices": ["cat"]},
    }
    file = read_tasks(
        [task(7, {"text": "t"}, annotation(3, **answers))], RatingOptions(), users={3: "a@b"}
    )
    assert file.rows[["item", "rater", "question", "answer"]].to_numpy().tolist() == [
        ["7", "a@b", "size", "2.5"],
        ["7", "a@b", "tags", "a | b"],
    ]
    assert file.set_aside == {"not a rating": 2}


def test_the_latest_wins_but_not_through_anothers_edit_or_a_skip():
    edited = {"updated_by": 9, "updated_at": "2026-01-09T00:00:00Z"}
    tasks = [
        task(
            1,
            {"item": "a"},
            annotation(3, 2, q={"rating": 2}),
            annotation(3, 1, edited, q={"rating": 1}),
        ),
        task(2, {"item": "b"}, annotation(3, 4, q={"rating": 4})),
        task(
            3,
            {"item": "b"},
            annotation(3, 3, q={"rating": 3}),
            annotation(3, 5, {"was_cancelled": True}),
        ),
    ]
    file = read_tasks(tasks, RatingOptions())
    assert by_annotation(file.rows) == {("a", "3"): [2], ("b", "3"): [4]}
    assert file.set_aside == {"superseded": 2, "skipped": 1}


def test_projects_are_matched_by_image_not_by_task_id(tmp_path):
    def export(folder, first_id, prefix, images):
        tasks = [
            task(
                first_id + n,
                {"image": f"/data/upload/{prefix}-{image}"},
                annotation(int(prefix[0]), q={"rating": n}),
            )
            for n, image in enumerate(images)
        ]
        return saved(tmp_path / folder / "export.json", tasks)

    one = export("us", 1, "1/0a1b2c3d", ["x.png", "y.png"])
    rows = read_ratings(
        [one, export("cn", 1, "2/ffee0011", ["y.png", "x.png"])], RatingOptions()
    ).rows
    assert rows[["pool", "item", "value"]].to_numpy().tolist() == [
        ["us/export", "x.png", 0],
        ["us/export", "y.png", 1],
        ["cn/export", "y.png", 0],
        ["cn/export", "x.png", 1],
    ]
    with pytest.raises(InputError, match="same item"):
        read_ratings([one, export("uk", 1, "3/ffee0011", ["z.png"])], RatingOptions())


def test_an_unrated_project_has_no_rows_and_a_damaged_task_is_named():
    assert read_tasks([task(1, {"item": "a"})], RatingOptions()).rows.empty
    with pytest.raises(InputError, match="Label Studio, task 1"):
        read_tasks([task(1, {"item": "a"}, 174)], RatingOptions())
