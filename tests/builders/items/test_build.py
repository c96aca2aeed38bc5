import shutil

import pytest
import yaml
from PIL import Image, PngImagePlugin

import venire
from tests.support.images import make_image
from tests.support.studies.folder import StudyFolder
from tests.support.studies.image_files import QUESTION, FileStudy
from venire import InputError

pytestmark = pytest.mark.slow


def images(study):
    return dict(study.table("items")[["item_id", "image"]].to_numpy())


def statuses(study):
    return study.table("ratings")["status"].value_counts().to_dict()


def test_plan_writes_nothing_and_a_second_build_makes_nothing(study):
    plan = study.plan()
    assert (plan.items, plan.cached, plan.to_make, plan.cost) == (24, 0, 24, None)
    assert {path.name for path in study.folder.iterdir()} == {"images", "venire.yaml"}
    assert study.build().made == 24
    again = study.build()
    assert (again.made, again.cached, study.plan().to_make) == (0, 24, 0)


def test_a_limit_builds_whole_groups_and_the_rest_blocks_the_release(study):
    assert study.build(limit=2).items == 4
    assert len(study.gates()["complete"].offenders) == 20
    assert study.build().made == 20
    assert study.gates()["complete"].status == "pass"


@pytest.mark.parametrize(
    ("pattern", "names", "expected"),
    [
        (
            "{item}",
            ["tea cup.png", "sub/茶.png"],
            [("sub/茶", "sub/茶", None), ("tea cup", "tea cup", None)],
        ),
        ("{group}_{variant}", ["a_b_us.png"], [("a_b-us", "a_b", None)]),
        ("{category}/{variant}/{group}", ["food/us/007.png"], [("007-us", "007", "food")]),
    ],
)
def test_patterns_read_ids_from_paths(tmp_path, pattern, names, expected):
    study = FileStudy(tmp_path, groups=0, images={"folder": "images", "pattern": pattern})
    for name in names:
        (tmp_path / "images" / name).parent.mkdir(parents=True, exist_ok=True)
        make_image(name).save(tmp_path / "images" / name)
    study.build()
    items = study.table("items")[["item_id", "group_id", "category"]].astype(object)
    assert list(items.where(items.notna(), None).itertuples(index=False, name=None)) == expected


def test_a_table_lists_files_with_their_prompts_and_others_are_mentioned(study):
    rows = "file,group,variant,prompt.en,prompt.zh\n"
    rows += "g00_us.png,x,us,Nice?,好吗\ng00_cn.png,x,cn,Nice?,好吗\n"
    (study.folder / "items.csv").write_text(rows, "utf-8")
    study.edit(images={"folder": "images", "items": "items.csv"})
    built = study.build()
    assert list(study.table("items")["prompt_zh"]) == ["好吗", "好吗"]
    assert "17 more" in built.notes[0]


def test_files_that_cannot_be_placed_are_named(study):
    make_image("x").save(study.folder / "images" / "stray.png")
    with pytest.raises(InputError, match=r"(?s)does not fit the pattern.*stray\.png"):
        study.plan()
    (study.folder / "images" / "stray.png").rename(study.folder / "images" / "g00_us.webp")
    with pytest.raises(InputError, match="Two items have the id 'g00-us'"):
        study.plan()


def test_a_missing_prompt_is_found_before_anything_is_built(study):
    study.edit(questions={"liking": {"scale": [1, 5], "text": "from-item"}})
    with pytest.raises(InputError, match="no prompt in 'zh'"):
        study.plan()


def test_saving_a_rated_file_again_changes_nothing(study):
    before = images(study.rated())
    text = PngImagePlugin.PngInfo()
    text.add_text("Author", "Ann Example")
    Image.open(study.file("g00", "us")).save(
        study.file("g00", "us"), pnginfo=text, compress_level=1
    )
    assert study.build().held == ()
    assert images(study) == before


def test_a_rated_image_is_replaced_only_when_the_spec_names_it(study):
    before = images(study.rated())
    original = study.file("g00", "us").read_bytes()
    make_image("new").save(study.file("g00", "us"))
    plan = study.plan()
    assert (plan.held, plan.stale, plan.stale_if_replaced) == (("g00-us",), 0, 10)
    assert study.build().held == ("g00-us",)
    assert images(study) == before

    study.edit(replace=["g00-us"])
    assert study.plan().stale == 10
    study.build()
    assert {item for item, image in images(study).items() if image != before[item]} == {"g00-us"}
    assert statuses(study) == {"ok": 230, "stale": 10}
    assert study.plan().stale == 0

    study.file("g00", "us").write_bytes(original)
    study.build()
    assert statuses(study) == {"ok": 240}


def test_new_words_make_only_the_ratings_in_that_language_stale(study):
    study.rated().edit(
        questions={"liking": QUESTION | {"text": {"en": "How good?", "zh": "好不好？"}}}
    )
    assert study.plan().stale == 120
    ratings = study.table("ratings")
    assert ratings.groupby("pool")["status"].unique().map(list).to_dict() == {
        "cn": ["stale"],
        "us": ["ok"],
    }
    assert "120 stale" in study.gates()["coverage/cn"].summary


def test_splits_keep_their_shares_and_never_move(study):
    study.edit(splits={"test": 0.75, "demo": 0.25}).build()
    before = study.table("items").groupby("group_id")["split"].unique().map(list).to_dict()
    assert sorted(before.values()) == [["demo"]] * 3 + [["test"]] * 9
    for group in ("a", "b", "c", "d"):
        make_image(group, "us").save(study.file(group, "us"))
    study.edit(seed=7).build()
    after = study.table("items").groupby("group_id")["split"].unique().map(list).to_dict()
    assert after.items() >= before.items()
    assert list(after.values()).count(["demo"]) == 4


def test_a_changed_spec_asks_for_a_build_and_a_moved_workspace_does_not(study, tmp_path):
    study.rated()
    shutil.rmtree(study.folder / "images")
    moved = venire.Benchmark(study.folder.rename(tmp_path / "moved"))
    assert moved.validate().passed
    spec = tmp_path / "moved" / "venire.yaml"
    spec.write_text(spec.read_text("utf-8").replace("{group}_", "{group}-"), "utf-8")
    with pytest.raises(InputError, match="venire build"):
        moved.validate()


def test_editing_one_scene_redraws_that_concept_alone(tmp_path):
    venire.init("rehearsal", tmp_path)
    benchmark = StudyFolder(tmp_path)
    concepts = yaml.safe_load((tmp_path / "concepts.yaml").read_text("utf-8"))[:3]
    (tmp_path / "concepts.yaml").write_text(yaml.safe_dump(concepts))
    benchmark.build()
    benchmark.annotate.simulate()
    before = benchmark.assembled().ratings

    concepts[0]["scene"]["title"] = "Other Foods"
    (tmp_path / "concepts.yaml").write_text(yaml.safe_dump(concepts))
    assert benchmark.build().held == ("rising-shares-us", "rising-shares-cn")
    with benchmark.spec.open("a") as spec:
        spec.write("replace: [rising-shares]\n")
    built = benchmark.build()
    assert (built.made, built.cached) == (2, 4)
    benchmark.annotate.simulate()
    after = benchmark.assembled().ratings
    untouched = ~before["item_id"].str.startswith("rising")
    assert before[untouched].equals(after[untouched])
