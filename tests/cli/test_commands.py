import json
import subprocess
import sys
from importlib.metadata import version

import pandas as pd
import pytest

import venire
from tests.support.cli import run_cli
from tests.support.images import make_image


def test_help_loads_no_heavy_library():
    code = "import sys, venire.cli; print(*{m.split('.')[0] for m in sys.modules})"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"pandas", "numpy", "pydantic", "PIL", "torch"} & set(loaded.stdout.split())


def test_an_error_is_a_few_lines_and_with_json_one_object(study):
    study.edit(colour="blue")
    result = run_cli("plan", study.folder, "--json")
    assert result.code == 2
    assert result.json["error"]["what"] == "Unknown key 'colour'."
    assert [line.split(":")[0].strip() for line in result.err.splitlines()] == [
        "error",
        "where",
        "fix",
    ]


def test_exit_codes_follow_the_gates(study):
    study.build()
    assert [run_cli(command, study.folder).code for command in ("validate", "release")] == [1, 1]
    assert run_cli("annotate", "simulate", study.folder).code == 0
    assert [run_cli(command, study.folder).code for command in ("validate", "release")] == [0, 0]


def test_ctrl_c_and_a_full_disk_have_their_exit_codes(study, monkeypatch):
    for error, code in ((KeyboardInterrupt(), 130), (OSError(28, "No space left"), 3)):

        def fail(descriptor, error=error):
            raise error

        monkeypatch.setattr("os.fsync", fail)
        assert run_cli("build", study.folder).code == code
    monkeypatch.undo()
    assert study.build().items == 24


def test_init_overwrites_nothing(tmp_path):
    assert run_cli("init", "own-images", tmp_path).code == 0
    (tmp_path / "venire.yaml").write_text("mine")
    assert run_cli("init", "own-images", tmp_path).code == 2
    assert (tmp_path / "venire.yaml").read_text() == "mine"
    assert "'rehearsal'" in run_cli("init", "rehersal", tmp_path).err


def test_match_follows_its_contract(tmp_path):
    first, second = (make_image("x", variant, size=192) for variant in ("us", "cn"))
    for name, image in {"a": first, "b": second, "c": first.crop((0, 0, 96, 96))}.items():
        image.resize(first.size).save(tmp_path / f"{name}.png")
    good, bad = (
        run_cli("match", tmp_path / "a.png", tmp_path / f"{n}.png", "--json") for n in "bc"
    )
    assert [good.json[check]["pass"] for check in ("layout", "lighting", "distinct")] == [True] * 3
    assert bad.json["layout"]["score"] < good.json["layout"]["score"]
    assert (good.code, bad.code, bad.json["layout"]["pass"]) == (0, 1, False)
    assert "none.png" in run_cli("match", tmp_path / "a.png", tmp_path / "none.png").err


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
    with pytest.raises(venire.InputError, match="--missing 'skip'"):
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


def test_power_takes_its_gates_from_the_spec_and_its_raters_from_a_pilot(study, tmp_path):
    gate = {"check": "reliability", "question": "liking", "statistic": "consensus", "min": 0.9}
    study.edit(gates=[gate]).build()
    pilot = study.ratings(noise=1)
    pilot.to_csv(tmp_path / "pilot.csv", index=False)
    study.annotate.import_ratings(pilot, round="pilot")
    sizes = ["--raters=3", "--raters=20", "--items=50", "--json"]
    from_round = run_cli("power", study.folder, "--round=pilot", *sizes).json
    from_file = run_cli("power", study.folder, "--pilot", tmp_path / "pilot.csv", *sizes).json
    pools = venire.agree(pilot).questions["liking"].overall.pools.values()
    for found in (from_round, from_file):
        assert found["assumptions"]["alpha"] == pytest.approx(min(p.alpha.value for p in pools))
        assert found["smallest"]["raters"] == 20
    assert "never raise alpha" in run_cli("power", "--alpha=0.4", *sizes).json["why"]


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


def test_the_help_cuts_no_line_short_and_the_version_is_told():
    assert [line for line in run_cli("--help").out.splitlines()[1:] if line.endswith("...")] == []
    assert run_cli("--version").out == f"venire {version('venire')}\n"
