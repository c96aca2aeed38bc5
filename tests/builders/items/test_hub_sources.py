import io
import json

import datasets
import pytest

from tests.support.images import encoded, make_image
from tests.support.studies.image_files import FileStudy
from venire import InputError

pytestmark = pytest.mark.slow


def png(*about):
    return encoded(make_image(*about), "PNG")


def parquet(rows, **features):
    data = datasets.Dataset.from_list(rows)
    for name, kind in features.items():
        data = data.cast_column(name, kind)
    file = io.BytesIO()
    data.to_parquet(file)
    return {"data/train-00000-of-00001.parquet": file.getvalue()}


def dishes(names, extra=()):
    rows = [
        {
            "photo": {"bytes": png(name, variant), "path": None},
            "dish": name,
            "land": label,
            "ask": "Tasty?",
        }
        for name in names
        for label, variant in enumerate(("us", "cn"))
    ]
    return parquet(
        [*rows, *extra], photo=datasets.Image(), land=datasets.ClassLabel(names=["us", "cn"])
    )


COLUMNS = {"image": "photo", "group": "dish", "variant": "land", "prompt": {"en": "ask"}}
DISHES = {"hub": {"repo": "lab/dishes", "revision": "main"}, "columns": COLUMNS}


def test_images_and_ratings_come_from_the_hub_once_and_at_a_recorded_commit(hub, tmp_path):
    images = hub.add("lab/dishes", dishes(["soup", "007"]))
    study = FileStudy(tmp_path, 0, images=DISHES)
    study.ids = [f"{dish}-{variant}" for dish in ("soup", "007") for variant in ("us", "cn")]
    votes = study.ratings().rename(columns={"item": "picture", "value": "stars"})
    hub.add("lab/votes", parquet(votes.to_dict("records")))
    columns = {"item": "picture", "value": "stars", "question": "question"}
    study.edit(ratings={"hub": {"repo": "lab/votes", "revision": "main"}, "columns": columns})
    assert study.plan().to_make == 4
    assert "Imported 40 ratings" in study.build().notes[0]
    assert list(study.table("items")["item_id"]) == study.ids
    assert set(study.table("items")["prompt_en"]) == {"Tasty?"}

    commit = images.head
    images.commit(dishes(["other"]))
    hub.requests.clear()
    assert (study.build().made, hub.requests) == (0, [])
    spec = json.loads((study.release().path / "spec.json").read_text("utf-8"))
    assert spec["images"][0]["hub"]["revision"] == commit


def test_a_folder_of_images_on_the_hub(hub, tmp_path):
    hub.add("lab/loose", {f"train/{n}.png": png(n) for n in "abc"})
    study = FileStudy(
        tmp_path, 0, images={"hub": {"repo": "lab/loose", "revision": "main", "limit": 2}}
    )
    assert study.build().items == 2
    assert list(study.table("items")["item_id"]) == ["0", "1"]


def test_a_row_that_names_a_local_file_is_not_read(hub, tmp_path):
    make_image("private").save(tmp_path / "private.png")
    photo = {"bytes": None, "path": str(tmp_path / "private.png")}
    hub.add("lab/dishes", dishes(["soup"], [{"photo": photo, "dish": "x", "land": 0, "ask": "?"}]))
    built = FileStudy(tmp_path / "study", 0, images=DISHES).build()
    assert [(outcome.id, outcome.outcome) for outcome in built.missing] == [("x-us", "unreadable")]


@pytest.mark.parametrize(
    ("change", "what"),
    [
        ({"columns": {"image": "foto"}}, "Did you mean 'photo'"),
        ({"columns": {"image": "ask"}}, "holds no images"),
        ({"hub": DISHES["hub"] | {"split": "test"}}, "cannot be loaded"),
        ({"hub": DISHES["hub"] | {"revision": "v9"}}, "no such version"),
    ],
)
def test_a_wrong_mapping_is_explained(hub, tmp_path, change, what):
    hub.add("lab/dishes", dishes(["soup"]))
    with pytest.raises(InputError, match=what):
        FileStudy(tmp_path, 0, images=DISHES | change).plan()


def test_a_listed_file_is_imported_when_the_build_is_whole(study):
    study.ratings().to_csv(study.folder / "ratings.csv", index=False)
    study.edit(ratings={"file": "ratings.csv"}).build(limit=1)
    assert study.table("ratings").empty
    study.build()
    assert study.validate().passed


def test_the_tables_follow_the_list_of_ratings(study):
    listed, path = study.ratings(), study.folder / "ratings.csv"
    listed.to_csv(path, index=False)
    study.edit(ratings={"file": "ratings.csv"}).build()
    study.annotate.import_ratings(study.ratings(raters=1, prefix="by-hand"))

    listed[~listed["rater"].str.startswith("person0")].to_csv(path, index=False)
    with pytest.raises(InputError, match="venire build"):
        study.validate()
    study.build()
    assert study.table("ratings")["round"].value_counts().to_dict() == {"main": 240}
    study.edit(ratings={"file": "ratings.csv", "round": "pilot"}).build()
    assert study.table("ratings")["round"].value_counts().to_dict() == {"pilot": 192, "main": 48}
    assert "declared" not in study.table("ratings")
