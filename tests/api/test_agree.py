"""`venire agree` on files and DataFrames, and against published results."""

import json

import pandas as pd
import pytest

import venire
from tests.support.cli import run_cli


def test_agree_gives_the_same_from_a_file_and_a_dataframe(study, tmp_path):
    ratings = study.ratings().assign(variant=lambda frame: frame["item"].str[-2:])
    ratings.to_csv(tmp_path / "r.csv", index=False)
    found = run_cli("agree", tmp_path / "r.csv", "--json", "--details").json
    assert found == json.loads(json.dumps(venire.agree(ratings).as_dict(details=True)))
    liking = found["questions"]["liking"]
    assert {key: liking["pools"]["us"][key] for key in ("items", "raters", "ratings")} == {
        "items": 24,
        "raters": 5,
        "ratings": 120,
    }
    means = ratings.groupby("pool")["value"].mean()
    assert liking["between"][0]["pools"] == ["cn", "us"]
    assert liking["between"][0]["shift"]["value"] == pytest.approx(means["cn"] - means["us"])
    assert (len(liking["items"]), len(liking["raters"])) == (24, 10)
    assert list(liking["by"]["variant"]) == ["cn", "us"]
    assert "divergent" in run_cli("agree", tmp_path / "r.csv", "--details").out


def test_agree_takes_words_as_nominal_but_never_a_stray_word_among_numbers():
    frame = pd.DataFrame({"item": list("aabbcc"), "rater": list("xyxyxy")})
    words = venire.agree(frame.assign(value=["cat", "cat", "dog", "dog", "cat", "dog"]))
    numbers = venire.agree(frame.assign(value=[1, 1, 2, 2, 1, 2]), level="nominal")
    assert words.questions["value"].overall == numbers.questions["value"].overall
    with pytest.raises(venire.InputError, match="--missing skip"):
        venire.agree(frame.assign(value=[1, 1, 2, 2, 1, "skip"]))


def test_agree_reproduces_the_music_emotion_table(public_data):
    data = public_data("music-emotion")
    expected = json.loads((data / "expected.json").read_text())["emotions"]
    command = ["agree", data / "data_ratings.all.csv", "--item=excerpt", "--rater=user", "--json"]
    command += [f"--value={emotion}" for emotion in expected]
    by_pool, merged = run_cli(*command, "--pool=language").json, run_cli(*command).json
    for emotion, figures in expected.items():
        pools = by_pool["questions"][emotion]["pools"] | merged["questions"][emotion]["pools"]
        assert {p: round(own["alpha"]["value"], 4) for p, own in pools.items()} == figures[
            "alpha_ordinal"
        ]
        between = by_pool["questions"][emotion]["between"]
        assert {"|".join(b["pools"]): round(b["r"]["value"], 4) for b in between} == figures[
            "pearson_pool_means"
        ]


def test_agree_reproduces_viescore_by_editor(public_data):
    data = public_data("viescore")
    expected = json.loads((data / "expected.json").read_text())
    found = run_cli(
        "agree", data / "ratings.csv", "--by=editor", "--cluster=source", "--json"
    ).json["questions"]
    assert {q: round(found[q]["pools"]["all"]["alpha"]["value"], 4) for q in found} == expected[
        "alpha_ordinal"
    ]
    for key, figures in expected["alpha_by_editor"].items():
        editor, question = key.split("/")
        alpha = found[question]["by"]["editor"][editor]["pools"]["all"]["alpha"]
        assert alpha["value"] == pytest.approx(figures["computed"], abs=5e-5)
        assert alpha["value"] is not None or alpha["reason"]


def test_agree_reproduces_the_textbook_tables(public_data):
    data = public_data("reference-values")
    expected = json.loads((data / "expected.json").read_text())

    def pool(name, *flags):
        result = run_cli("agree", data / f"{name}.csv", *flags, "--json")
        return next(iter(result.json["questions"].values()))["pools"]["all"]

    for level, alpha in expected["cac.raw4raters"]["alpha"].items():
        found = pool("cac.raw4raters", "--item=Units", "--shape=raters", f"--level={level}")
        assert found["alpha"]["value"] == pytest.approx(alpha, abs=5e-5)
    counts = pool("distrib.6raters", "--item=Subject", "--shape=counts")
    assert counts["alpha"]["value"] == pytest.approx(expected["distrib.6raters"]["alpha_nominal"])
    assert counts["ac"]["value"] == pytest.approx(expected["distrib.6raters"]["ac1"])


SCORES = pd.DataFrame({"a": [1, 2, 3, 3, 1, 2], "b": [1, 3, 3, 2, 1, 2], "c": [2, 2, 3, 3, 1, 1]})
LONG = SCORES.reset_index(names="item").melt("item", var_name="rater")


def alpha_of(data, **options):
    (result,) = venire.agree(data, **options).questions.values()
    return result.overall.pools["all"].alpha.value


def test_the_same_answers_in_other_formats_give_the_same_alpha(tmp_path):
    words = ["Bad", "Fair", "Good"]
    worded = LONG.assign(value=[words[value - 1].lower() for value in LONG["value"]])
    repeated = pd.concat([LONG, LONG.assign(value=1)])
    summarised = SCORES.assign(MOS=SCORES.mean(axis=1), mos_ci=0.5).reset_index(names="item")
    nested = [
        {"item": n, "experts": [{"fit": v} for v in row]}
        for n, row in enumerate(SCORES.to_numpy().tolist())
    ]
    (tmp_path / "nested.json").write_text(json.dumps(nested))
    alphas = [
        alpha_of(worded, order=words),
        alpha_of(LONG.assign(value=LONG["value"].map("{}0%".format))),
        alpha_of(repeated, repeats="first"),
        alpha_of(summarised, shape="raters"),
        alpha_of(tmp_path / "nested.json", value="experts.fit"),
    ]
    assert alphas == pytest.approx([alpha_of(LONG)] * 5)
    yes = LONG["value"] > 1
    assert alpha_of(LONG.assign(value=yes), level="interval") == pytest.approx(
        alpha_of(LONG.assign(value=yes * 1))
    )


def test_counts_keep_an_answer_called_average_and_drop_their_total():
    counts = pd.DataFrame(
        {"item": list("xyz"), "poor": [3, 0, 1], "average": [0, 2, 1], "good": [0, 1, 1]}
    )
    (result,) = venire.agree(counts.assign(n_total=3), shape="counts").questions.values()
    assert result.overall.pools["all"].ratings == 9


def test_agree_does_not_split_by_what_varies_within_an_item_and_points_at_codes():
    with pytest.raises(venire.InputError, match="--pool gender"):
        venire.agree(LONG.assign(gender=LONG["rater"].eq("a")), by="gender")
    assert venire.agree(LONG.assign(category=LONG["rater"])).questions["value"].by == {}
    coded = LONG.assign(value=LONG["value"].mask(LONG.index == 0, -99))
    assert "far from the rest: -99" in venire.agree(coded).notes[0]


def test_one_expert_against_a_crowd_has_an_r_but_no_verdict():
    found = venire.agree(LONG.assign(pool=LONG["rater"].map({"a": "expert"}).fillna("crowd")))
    (two,) = found.questions["value"].overall.between
    crowd = SCORES[["b", "c"]].mean(axis=1)
    assert (two.r.value, two.shift.value) == pytest.approx(
        (crowd.corr(SCORES["a"]), (crowd - SCORES["a"]).mean())
    )
    assert (two.verdict, two.r_corrected.value) == ("inconclusive", None)
