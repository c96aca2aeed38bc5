"""Files in the layouts of public data sets, with values that were computed independently."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import venire
from tests.support.cli import run_cli
from tests.support.paths import FIELD_FILES

JSPSYCH = "06_jspsych/* --value response"
WILDCARD = "07_wildcard_mean.csv --shape raters --value 'JUDGE*'"
JOINED = "09_joined_lists.json --item key --rater annotators --value annotations --level nominal"


@pytest.fixture(autouse=True)
def _in_the_folder(monkeypatch):
    monkeypatch.chdir(FIELD_FILES)


def run(line):
    words = shlex.split(line)
    return run_cli(*(p for w in words for p in (sorted(Path().glob(w)) if "/*" in w else [w])))


def only_pool(line):
    found = run(f"agree {line} --json").json
    (question,) = found["questions"].values()
    (pool,) = question["pools"].values()
    return pool, found


@pytest.mark.parametrize(
    ("line", "alpha", "read", "set_aside"),
    [
        (
            "01_survey_background.csv --ignore Q1 --ignore Q2",
            0.8287,
            "70 ratings of 10 items",
            {"ignored column": 2},
        ),
        ("02_file_per_rater/* --rater-per-file", 0.8229, "by 3 raters", {}),
        ("02_file_per_rater/*", 0.8229, "by unknown raters", {}),
        ("03_label_studio_own_installs/* --rater-per-file", 0.2027, "by 3 raters", {}),
        (
            "04_mturk_rejected.csv --item HITId --value Answer.quality",
            0.9661,
            "27 ratings",
            {"rejected": 9},
        ),
        ("04_mturk_rejected.csv", 0.9661, "'Answer.quality'", {"rejected": 9}),
        (
            f"{JSPSYCH} --where 'trial_type=image-*' --rater-per-file",
            0.8745,
            "9 items",
            {"row left out by --where": 6},
        ),
        (
            f"{WILDCARD} --ignore '*mean'",
            0.6021,
            "'JUDGE1', 'JUDGE2', 'JUDGE3'.",
            {"ignored column": 1},
        ),
        (
            "08_json_wrapped.json --records instances --item id --value annotations.rhythm.scores",
            0.794,
            "40 ratings",
            {},
        ),
        (f"{JOINED} --list-separator ,", 0.1554, "by 4 raters", {}),
        ("10_suggested_flags.json --shape items", 0.814, "10 items by 4 raters", {}),
        ("14_label_studio_taxonomy.json", 0.5667, "'kind'", {}),
        ("15_label_studio_pairwise.json", 0.4751, "'better'", {}),
        ("16_stray_number.csv --level nominal", 0.3458, "36 ratings", {}),
    ],
)
def test_the_right_alpha_after_one_line_on_what_was_read(line, alpha, read, set_aside):
    pool, found = only_pool(line)
    assert pool["alpha"]["value"] == pytest.approx(alpha, abs=5e-4)
    assert found["set_aside"] == set_aside
    assert read in found["read"] == run(f"agree {line}").out.splitlines()[0]


@pytest.mark.parametrize(
    ("line", "cause", "alpha"),
    [
        ("01_survey_background.csv", r"Q1 \('Which age.*Q2 \('How often", 0.8287),
        ("01_survey_background.csv --shape items --value 'Q*'", "worded unlike", 0.8287),
        ("03_label_studio_own_installs/*", "one id, '1'", 0.2027),
        (JSPSYCH, "mixes kinds of trial", 0.8745),
        (WILDCARD, "sum up the others: JUDGE_MEAN", 0.6021),
        ("08_json_wrapped.json", "rows under instances", 0.794),
        (JOINED, "several answers", 0.1554),
        ("10_suggested_flags.json", "No column names the items", 0.814),
    ],
)
def test_a_doubt_names_its_cause_and_its_first_suggestion_is_right(line, cause, alpha):
    error = run(f"agree {line} --json").json["error"]
    assert re.search(cause, error["what"])
    suggestions = re.findall(r"\n +(--.*)\n +reads (\d+ ratings of \d+ items)", error["fix"])
    found = [only_pool(f"{line} {flags}") for flags, _ in suggestions]
    assert found[0][0]["alpha"]["value"] == pytest.approx(alpha, abs=5e-4)
    assert all(told in one["read"] for (_, told), (_, one) in zip(suggestions, found, strict=True))


def test_a_stray_number_among_words_is_the_one_blamed():
    assert run("agree 16_stray_number.csv --json").json["error"]["where"].endswith("row 19")


@pytest.mark.parametrize(
    ("files", "flags", "expected"),
    [
        (
            ("11_audit_column_names/people.tsv", "11_audit_column_names/model.tsv"),
            "--item text_id --value Q1 --value Q2 --judgment-question criterion --score llm_answer",
            [0.853, 0.7214],
        ),
        (
            ("12_audit_row_per_judge/humans.json", "12_audit_row_per_judge/models.json"),
            "--shape items --judgment-shape items",
            [0.7983, 0.9552],
        ),
        (("13_inspect_log/people.csv", "13_inspect_log/log.json"), "", [0.8603]),
    ],
)
def test_judgments_have_their_own_shape_and_columns(files, flags, expected):
    found = run("audit --ratings {} --judgments {} --json ".format(*files) + flags).json
    judges = (judge for one in found["questions"].values() for judge in one["judges"].values())
    assert [one["pools"]["all"]["r"]["value"] for one in judges] == pytest.approx(
        expected, abs=5e-4
    )
    assert re.fullmatch(r"Read \d+ ratings .* Read \d+ judgments .*", found["read"])


def study_of(name, tmp_path):
    return venire.Benchmark(shutil.copytree(name, tmp_path / "study"))


def test_heic_photographs_are_read(tmp_path):
    pytest.importorskip("pi_heif")
    study = study_of("18_heic_folder", tmp_path)
    study.build()
    assert list(study.table("items")["item_id"]) == ["IMG_0101", "IMG_0102", "IMG_0103"]
    assert study.table("measures")["phash"].notna().all()


def test_photographs_that_cannot_be_read_are_refused_by_name(tmp_path, monkeypatch):
    study, images = study_of("18_heic_folder", tmp_path), tmp_path / "study" / "images"
    monkeypatch.setattr("venire._util.extras.find_spec", lambda name: None)
    with pytest.raises(venire.InputError, match=r"(?s)'heic' extra.*IMG_0101\.HEIC"):
        study.build()
    for number in (101, 102):
        shutil.copy(images / "IMG_0103.JPG", images / f"IMG_0{number}.jpg")
    assert study.plan().items == 3
    (images / "IMG_0104.CR2").write_bytes(b"II*\0")
    with pytest.raises(venire.InputError, match=r"IMG_0104\.CR2"):
        study.plan()


def test_an_image_folders_metadata_describes_its_images(tmp_path):
    study, folder = study_of("19_imagefolder", tmp_path), tmp_path / "study"
    assert study.build().items == 3
    spec = (folder / "venire.yaml").read_text()
    (folder / "venire.yaml").write_text(spec.replace("  items: images/metadata.jsonl\n", ""))
    (folder / "images" / "metadata.jsonl").unlink()
    rows = "file_name,Category,prompt,label\na.jpg,x,A?,1\nb.jpg,x,B?,2\nc.jpg,y,C?,3\n"
    (folder / "images" / "metadata.csv").write_text(rows)
    study.build()
    items = study.table("items")
    assert (list(items["category"]), list(items["prompt_en"])) == (list("xxy"), ["A?", "B?", "C?"])
