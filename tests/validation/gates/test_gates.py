"""Each gate passes on a sound study, and fails on a planted fault."""

from dataclasses import replace

import pandas as pd
import pytest
from PIL import Image, ImageEnhance, ImageOps

import venire
from tests.support.images import make_image
from tests.support.studies.folder import StudyFolder
from tests.support.studies.image_files import FileStudy, random_score
from venire import BlockedError, InputError
from venire.validation.agreement.photo_check import photo_checks
from venire.validation.gates.registry import run_gates

pytestmark = pytest.mark.slow

RELIABILITY = {"check": "reliability", "question": "liking"}
DIVERGENCE = {"check": "divergence", "question": "liking"}


def test_a_sound_study_passes_every_gate(study):
    gates = study.edit(gates=[RELIABILITY, DIVERGENCE]).rated().gates()
    assert {name: gate.status for name, gate in gates.items()} == dict.fromkeys(
        [
            *("schema", "complete", "images", "duplicates", "coverage/us", "coverage/cn"),
            *("reliability/liking/us/alpha", "reliability/liking/cn/alpha"),
            *("divergence/liking/us/cn", "copied_raters", "mirrored_pools"),
        ],
        "pass",
    )


def test_without_ratings_the_gates_are_not_run_and_block(study):
    study.edit(gates=[RELIABILITY, DIVERGENCE]).build()
    assert [gate.status for gate in study.blocking().values()] == ["not_run"] * 5
    with pytest.raises(BlockedError):
        study.release()
    assert not (study.folder / "releases").exists()


@pytest.mark.parametrize(
    ("fault", "found"),
    [
        (lambda r: r.assign(role="spy"), "ratings.role"),
        (lambda r: r.assign(value=9.0), "outside its scale"),
        (lambda r: r.assign(shown="0" * 64), "another status"),
        (lambda r: pd.concat([r, r.head(1)], ignore_index=True), "counts twice"),
        (lambda r: r.assign(simulated=r.index < 3), "beside real"),
    ],
)
def test_schema(study, fault, found):
    sound = (
        study.edit(waivers=[{"gate": "schema", "reason": "Please."}])
        .rated()
        .assembled(measures=True)
    )
    (gate,) = run_gates(
        replace(sound, tables={**sound.tables, "ratings": fault(sound.tables["ratings"])})
    )
    assert gate.blocks
    assert found in gate.summary


def test_coverage(study):
    study.edit(pools={"us": {"raters": 5}, "cn": {"language": "zh", "raters": 5}}).build()
    study.annotate.import_ratings(study.ratings().drop(index=7))
    assert {name: g.offenders for name, g in study.blocking().items()} == {
        "coverage/us": ("g00-cn",)
    }
    assert not study.edit(gates=[{"check": "coverage", "min_ratings": 4}]).blocking()


def test_reliability_by_alpha_consensus_and_lower_bound(study):
    study.edit(gates=[RELIABILITY]).rated(noise=1.3, raters=20)
    assert list(study.blocking()) == ["reliability/liking/us/alpha", "reliability/liking/cn/alpha"]
    assert not study.edit(gates=[RELIABILITY | {"statistic": "consensus"}]).blocking()

    alpha = study.validate().questions["liking"].overall.pools["us"].alpha
    between = RELIABILITY | {"pool": "us", "min": (alpha.low + alpha.value) / 2}
    assert not study.edit(gates=[between]).blocking()
    assert study.edit(gates=[between | {"lower_bound": True}]).blocking()


@pytest.mark.parametrize(
    ("true_score", "noise", "verdict"),
    [
        (lambda pool, item: random_score(item), 0.3, "similar"),
        (lambda pool, item: random_score(item) / 2 + 1 + (pool == "us"), 0.3, "shifted"),
        (lambda pool, item: 3, 1.5, "unreliable"),
    ],
)
def test_divergence(study, true_score, noise, verdict):
    study.edit(gates=[DIVERGENCE]).rated(true_score=true_score, noise=noise)
    assert (
        f"The verdict is {verdict}, not divergent"
        in study.blocking()["divergence/liking/us/cn"].summary
    )
    if verdict != "unreliable":
        assert not study.edit(gates=[DIVERGENCE | {"expect": verdict}]).blocking()


def test_recognition_on_a_scale(study):
    confused = {"g01-us", "g02-us", "g03-cn"}

    def placement(pool, item):
        return 5 if item.endswith("us") != (pool == "cn" and item in confused) else 1

    gate = {"check": "recognition", "question": "liking", "low": "cn", "high": "us"}
    blocking = study.edit(gates=[gate]).rated(true_score=placement).blocking()
    assert list(blocking) == ["recognition/liking/cn"]
    assert set(blocking["recognition/liking/cn"].offenders) == confused
    assert blocking["recognition/liking/cn"].value.value == 21 / 24


def test_recognition_by_choice_counts_a_tie_as_a_miss(tmp_path):
    question = {"choices": ["us", "cn", "jp"], "text": "Where?"}
    gates = [{"check": "recognition", "question": "liking", "pool": "us", "min": 1}]
    study = FileStudy(tmp_path, 4, ("us", "cn", "jp"), questions={"liking": question}, gates=gates)
    study.build()
    ratings = study.ratings(raters=2).assign(value=lambda frame: frame["item"].str[-2:])
    ratings.loc[0, "value"] = "jp"
    study.annotate.import_ratings(ratings)
    assert study.blocking()["recognition/liking/us"].offenders == ("g00-us",)


def test_subjectivity(study):
    gate = {"check": "subjectivity", "question": "liking"}
    study.edit(gates=[gate]).rated(true_score=lambda pool, item: 4.5 if pool == "us" else 1.5)
    assert list(study.blocking()) == ["subjectivity/liking/us"]
    assert list(study.edit(gates=[gate | {"subjective": "high"}]).blocking()) == [
        "subjectivity/liking/cn"
    ]


def test_complete_pairs(study):
    study.rated().edit(exclude={"items": {"g04-us": "Blurred."}})
    assert study.blocking()["complete"].offenders == ("g04",)
    assert not study.edit(exclude={"items": {"g04": "Blurred."}}).blocking()


def test_unreadable_and_blank_images(study):
    study.file("g01", "us").write_bytes(study.file("g01", "us").read_bytes()[:200])
    Image.new("RGB", (64, 64), "white").save(study.file("g02", "cn"))
    assert [outcome.id for outcome in study.build().missing] == ["g01-us"]
    assert study.gates()["images"].offenders == ("g01-us", "g02-cn")
    study.edit(exclude={"items": {"g01": "Broken.", "g02": "Blank."}})
    assert study.gates()["images"].status == study.gates()["complete"].status == "pass"


def test_damage_in_storage_is_found_and_a_build_repairs_it(study):
    image = study.rated().table("items")["image"][0]
    (study.folder / "workspace" / "files" / image[:2] / image).write_bytes(b"gone")
    assert "damaged in storage (g00-cn)" in study.blocking()["images"].summary
    study.build()
    assert not study.blocking()


def test_duplicates_across_groups_and_a_waiver_that_covers_only_its_ids(study):
    make_image("g00", "us", size=96).save(study.file("g05", "us"))
    offenders = study.rated().blocking()["duplicates"].offenders
    assert {"g00-us", "g05-us"} <= set(offenders) <= {"g00-us", "g00-cn", "g05-us"}

    study.edit(waivers=[{"gate": "duplicates", "reason": "Meant.", "ids": list(offenders)}])
    assert study.gates()["duplicates"].waiver == "Meant."
    make_image("g01", "us", size=96).save(study.file("g06", "us"))
    study.edit(replace=["g06"]).build()
    assert "duplicates" in study.blocking()


def test_a_group_in_two_splits(study):
    files = [
        {"file": f"g00_{v}.png", "group": "g00", "variant": v, "split": s}
        for v, s in (("us", "test"), ("cn", "train"))
    ]
    study.edit(images={"folder": "images", "items": files}).build()
    assert "g00 lies in several splits" in study.gates()["duplicates"].summary


def test_match_and_balance(tmp_path):
    study = FileStudy(tmp_path, 0, gates=[{"check": "match"}])
    pairs = {(f"g{n}", v): make_image(f"g{n}", v, size=192) for n in range(6) for v in ("us", "cn")}

    def blocking():
        for (group, variant), image in pairs.items():
            image.save(study.file(group, variant))
        study.build()
        return {name: gate for name, gate in study.blocking().items() if "coverage" not in name}

    assert not blocking()
    pairs["g1", "cn"], pairs["g2", "cn"] = ImageOps.mirror(pairs["g1", "cn"]), pairs["g2", "us"]
    assert blocking()["match"].offenders == ("g1", "g2")
    pairs |= {key: ImageEnhance.Color(pairs[key]).enhance(0.7) for key in pairs if key[1] == "cn"}
    assert "'us' is" in blocking()["balance/saturation/cn/us"].summary


def test_documentation_names_what_is_missing(study):
    study.edit(gates=[{"check": "documentation"}], card={"uses": "Tests."}).rated()
    missing = set(study.blocking()["documentation"].offenders)
    assert {"license", "card.consent", "pools.cn.description", "images.credit"} <= missing
    assert "card.uses" not in missing


def test_a_waiver_or_exclusion_that_names_nothing_is_an_error(study):
    study.rated()
    for wrong, fix in [
        ({"waivers": [{"gate": "duplicate", "reason": "x"}]}, "'duplicates'"),
        ({"waivers": None, "exclude": {"items": {"g4": "x"}}}, "'g04'"),
        ({"exclude": {"raters": {"person1@us.example": "x"}}}, "'person1@us.example.org'"),
    ]:
        with pytest.raises(InputError, match=r"venire\.yaml, line") as raised:
            study.edit(**wrong).validate()
        assert fix in raised.value.fix


def test_excluding_a_rater_is_recorded_with_alpha_before_and_after(study):
    study.edit(gates=[RELIABILITY]).build()
    ratings = study.ratings()
    reversed_ = ratings["rater"] == "person0@us.example.org"
    ratings.loc[reversed_, "value"] = 6 - ratings["value"]
    study.annotate.import_ratings(ratings)
    before = study.blocking()["reliability/liking/us/alpha"].value

    study.edit(exclude={"raters": {"person0@us.example.org": "Reversed the scale."}})
    assert list(study.blocking()) == ["exclusions/reliability/liking/us/alpha"]
    released = study.waive_blocking().release()
    after = released.validation.questions["liking"].overall.pools["us"].alpha
    card = (released.path / "README.md").read_text("utf-8")
    assert f"| `liking` | `us` | {before} | {after} |" in card
    assert "Reversed the scale." in card
    assert "person0" not in card


def test_photographs_are_compared_with_their_generated_twins(tmp_path):

    venire.init("rehearsal", tmp_path)
    benchmark = StudyFolder(tmp_path)
    (tmp_path / "photos").mkdir()
    for concept in ("rising-shares", "falling-shares", "hotel-lift"):
        for variant in ("us", "cn"):
            make_image(concept, variant).save(tmp_path / "photos" / f"{concept}_{variant}.png")
    with benchmark.spec.open("a") as spec:
        spec.write('images: {folder: photos, pattern: "{group}_{variant}", twins: true}\n')
    benchmark.build()
    benchmark.annotate.simulate()
    study = benchmark.assembled()
    check = photo_checks(study)[0]

    means = study.ratings.query("question == 'evaluation'").pivot_table("value", "item_id", "pool")
    gaps = means["us"] - means["cn"]
    photos = gaps[gaps.index.str.endswith("-photo")]
    generated = gaps[photos.index.str.removesuffix("-photo")]
    assert check.twins == 6
    assert check.r_gaps.value == pytest.approx(photos.corr(generated.set_axis(photos.index)))
    assert check.gaps["cn"][1].value == pytest.approx(
        photos[photos.index.str.contains("-cn-")].mean()
    )
    assert "generated twins" in benchmark.validate().report.read_text("utf-8")


def test_recognition_is_not_run_with_a_misspelt_variant(study):
    gate = {"check": "recognition", "question": "liking", "low": "china", "high": "us"}
    found = study.edit(gates=[gate]).rated(true_score=lambda pool, item: 5).gates()
    assert found["recognition/liking/us"].status == "not_run"


def test_a_changed_file_asks_for_a_build_and_a_held_image_blocks(study):
    study.rated()
    make_image("new").save(study.file("g00", "us"))
    with pytest.raises(InputError, match="venire build"):
        study.release()
    study.build()
    assert {name: gate.offenders for name, gate in study.blocking().items()} == {
        "held": ("g00-us",)
    }
