"""The flags for reading files, alike for ratings, norms and judgments; and what stops a guess."""

import json
import re
import sys

import numpy as np
import pandas as pd
import pytest

import venire
from tests.support.cli import run_cli
from tests.support.studies.generated import GeneratedStudy
from venire import InputError
from venire._util.arrow import arrow_reader

TRUE = np.random.default_rng(0).integers(1, 6, 20)
NOISE = np.random.default_rng(1).integers(-1, 2, (4, 20))
ITEMS = [f"i{number}" for number in range(20)]
WIDE = pd.DataFrame(np.clip(TRUE + NOISE, 1, 5).T, pd.Index(ITEMS, name="item"), list("abcd"))
LONG = WIDE.reset_index().melt("item", var_name="rater")
SCORES = pd.DataFrame({"item": ITEMS, "judge": "seer", "value": TRUE})


def alpha(data, **flags):
    (question,) = venire.agree(data, **flags).questions.values()
    return question.overall.pools["all"].alpha.value


def r_of(judgments, ratings=LONG, **flags):
    table = venire.audit(ratings=ratings, judgments=judgments, **flags).table("pools")
    return dict(zip(table["judge"], table["r"].round(9), strict=True))


def saved(path, content):
    path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    return path


@pytest.mark.parametrize(
    "where",
    ["phase=main", "Phase = MAIN", "phase!=*pilot", ["phase=main", "phase=x"], {"phase": "main"}],
)
def test_where_keeps_the_matching_rows(where):
    rows = pd.concat([LONG.assign(phase="main"), LONG.assign(phase="first pilot", value=1)])
    assert alpha(rows, where=where) == alpha(LONG)
    assert venire.agree(rows, where=where).set_aside == {"row left out by --where": 80}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"where": "ratr=a"}, "Did you mean 'rater'"),
        ({"where": "rater=z"}, r"(?s)leaves no row.*'a', 'b'"),
        ({"where": "rater"}, "no condition"),
        ({"ignore": "nothing*"}, r"no 'nothing\*' \(--ignore\)"),
        ({"records": "rows"}, r"no 'rows' \(--records\)"),
        ({"rater_per_file": True}, "several raters"),
    ],
)
def test_a_flag_that_names_nothing_is_refused(flags, message):
    with pytest.raises(InputError, match=message):
        venire.agree(LONG, **flags)


def test_where_does_not_pass_over_a_rater_inside_a_list():
    rows = pd.DataFrame({"item": ITEMS, "rater": "a;b", "value": "1;2"})
    with pytest.raises(InputError, match="holds lists"):
        venire.agree(rows, where="rater!=a", list_separator=";")


def test_records_inside_a_list_inherit_its_values(tmp_path):
    votes = {
        item: rows[["rater", "value"]].to_dict("records") for item, rows in LONG.groupby("item")
    }
    data = {"data": {"rows": [{"item": item, "votes": own} for item, own in votes.items()]}}
    path = saved(tmp_path / "r.json", data)
    assert alpha(path, records="data.rows.votes") == pytest.approx(alpha(LONG))
    without = alpha(path, records="data.rows.votes", where="rater!=d")
    assert without == pytest.approx(alpha(LONG.query("rater != 'd'")))


def test_the_flags_filter_a_label_studio_export(tmp_path):
    def result(name, value):
        return {"from_name": name, "value": {"rating": int(value)}}

    tasks = [
        {
            "data": {"item": item, "half": number % 2},
            "annotations": [
                {"completed_by": n, "result": [result("fit", value), result("other", 1)]}
                for n, value in enumerate(WIDE.loc[item])
            ],
        }
        for number, item in enumerate(ITEMS)
    ]
    found = alpha(saved(tmp_path / "export.json", tasks), where="half=0", ignore="other")
    assert found == pytest.approx(alpha(LONG[LONG["item"].isin(ITEMS[::2])]))


def test_the_flags_are_keys_of_a_spec_and_work_for_norms(study):
    study.build()
    norms = [
        {"item": item, "mean": 3, "sd": 1, "n": 9, "wave": n} for item in study.ids for n in (1, 2)
    ]
    saved(study.folder / "norms.json", {"about": [{}, {}], "rows": norms})
    columns = {"records": "rows", "where": "wave=2", "pool_name": "cn"}
    own = study.ratings(raters=1).query("pool == 'us'")[["item", "value"]]
    own.to_csv(study.folder / "ann.csv", index=False)
    per_file = {"rater_per_file": True, "pool_name": "us"}
    sources = [{"file": "norms.json", "columns": columns}, {"file": "ann.csv", "columns": per_file}]
    notes = study.edit(ratings=sources).build().notes
    assert any(note.startswith("Read 24 norms of 24 items;") for note in notes)
    assert len(study.table("norms")) == 24
    assert set(study.table("ratings")["rater"]) == {study.pseudonym("ann")}


def test_an_import_opens_with_what_was_read(study):
    study.build()
    study.ratings().to_csv(study.folder / "r.csv", index=False)
    result = run_cli(
        "annotate", "import", study.folder, study.folder / "r.csv", "--where", "pool=us"
    )
    assert result.out.startswith("Read 120 ratings of 24 items by 5 raters; item from 'item'")


SHAPES = {
    "a column for each judge": (
        SCORES.pivot(index="item", columns="judge", values="value").assign(other=1 + TRUE % 2),
        {"judgment_shape": "raters"},
    ),
    "a row for each judge": (
        SCORES.pivot(index="judge", columns="item", values="value"),
        {"judgment_shape": "items"},
    ),
    "lists": (SCORES.assign(judge=[["seer"]] * 20, value=[[int(v)] for v in TRUE]), {}),
    "joined samples": (SCORES.assign(value=[f"{v};{v}" for v in TRUE]), {"list_separator": ";"}),
    "joined judges": (
        SCORES.assign(judge="seer;x", value=[f"{v};1" for v in TRUE]),
        {"list_separator": ";"},
    ),
    "its own item column": (SCORES.assign(pic=ITEMS, item="x"), {"judgment_item": "pic"}),
    "a filter": (
        pd.concat([SCORES.assign(run=2), SCORES.assign(run=1, value=1)]),
        {"where": "run=2"},
    ),
    "other spellings": (SCORES.assign(judge=["seer"] * 15 + ["Seer "] * 5), {}),
    "two files": ([SCORES[:15], SCORES[15:].assign(judge="SEER")], {}),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_of_judgments_gives_the_same_r(shape):
    judgments, flags = SHAPES[shape]
    assert r_of(judgments, **flags)["seer"] == r_of(SCORES)["seer"]


def test_one_sheet_may_hold_raters_and_judges():
    sheet = WIDE.add_prefix("rater_").assign(seer=TRUE).reset_index()
    assert r_of(sheet, sheet, shape="raters", ignore="seer", score="seer") == r_of(SCORES)


@pytest.mark.parametrize(
    ("raters", "judge", "form"),
    [
        (LONG["value"].gt(3).map({True: "good", False: "bad"}), TRUE, "answers: bad, good."),
        (LONG["value"].gt(3).astype(int), TRUE > 3, "a number."),
    ],
)
def test_scores_of_another_kind_than_the_ratings_are_explained(raters, judge, form):
    found = venire.audit(ratings=LONG.assign(value=raters), judgments=SCORES.assign(value=judge))
    (note,) = (note for note in found.notes if note.startswith("20 scores in"))
    assert note.endswith(form)


def test_agree_reads_norms_but_prefers_the_ratings_beside_them():
    summaries = {"mean": WIDE.mean(axis=1), "sd": WIDE.std(axis=1), "n": 4}
    norms = pd.DataFrame(summaries).reset_index()
    assert alpha(norms, scale=(1, 5)) == pytest.approx(alpha(LONG, level="interval"))
    both = LONG.rename(columns={"rater": "annotator", "value": "rating"}).merge(norms)
    assert alpha(both) == alpha(LONG)


@pytest.mark.parametrize(
    ("scale", "message"), [(None, "where their scale ends"), ((1, 3), "The mean .* outside 1 to 3")]
)
def test_agree_needs_the_right_scale_for_norms(scale, message):
    norms = LONG.groupby("item")["value"].agg(mean="mean", sd="std", n="size").reset_index()
    with pytest.raises(InputError, match=message):
        venire.agree(norms, scale=scale)


def test_counts_of_a_judges_answers_are_its_samples():
    counts = 3 * pd.crosstab(SCORES["item"], SCORES["value"])
    assert list(r_of(counts, judgment_shape="counts").values()) == [r_of(SCORES)["seer"]]


@pytest.mark.slow
@pytest.mark.parametrize("form", ["eval", "json"])
def test_a_log_that_inspect_wrote(tmp_path, monkeypatch, form):
    inspect_ai = pytest.importorskip("inspect_ai")
    from inspect_ai.dataset import Sample
    from inspect_ai.scorer import Score, mean, scorer

    @scorer(metrics=[mean()])
    def grade():
        async def score(state, target):
            return Score(value=int(target.text))

        return score

    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    samples = [Sample("Rate.", id=item, target=str(v)) for item, v in zip(ITEMS, TRUE, strict=True)]
    task = inspect_ai.Task(samples, solver=[], scorer=grade(), epochs=2)
    options = {"log_dir": str(tmp_path), "log_format": form, "display": "none"}
    (log,) = inspect_ai.eval(task, model="mockllm/model", **options)
    assert r_of(log.location) == {"mockllm/model": r_of(SCORES)["seer"]}


FORM = {f"How much do you like dish {n}?": WIDE.iloc[n] for n in range(8)}
DOUBTS = {
    "an unnamed mean": (
        WIDE.assign(final=WIDE.mean(axis=1).round(1)),
        {"shape": "raters"},
        "sum up",
    ),
    "an unnamed sum": (
        WIDE[["a", "b"]].assign(z=WIDE["a"] + WIDE["b"]),
        {"shape": "raters"},
        "sum up",
    ),
    "a form's other question": (
        pd.DataFrame(
            {"Timestamp": list("wxyz"), "How much do you like to cook?": 2, **FORM}
        ).reset_index(drop=True),
        {},
        "to cook",
    ),
    "practice trials": (
        pd.concat(
            [LONG.assign(phase="test"), LONG.assign(phase="practice", item="p" + LONG["item"])]
        ),
        {},
        "kinds of trial",
    ),
    "a mean among the raters": (
        pd.concat([LONG, SCORES.assign(rater="Mean")[LONG.columns]]),
        {},
        "summary",
    ),
    "one id": (LONG.assign(rater="anonymous"), {}, "the same rater, 'anonymous'"),
    "another question": (
        pd.concat([LONG.assign(aspect="x"), LONG.assign(aspect="y", value=1)]),
        {},
        "--question aspect",
    ),
}


@pytest.mark.parametrize("name", DOUBTS)
def test_a_doubtful_guess_stops(name):
    data, flags, cause = DOUBTS[name]
    with pytest.raises(InputError, match=cause):
        venire.agree(data, **flags)


def test_the_user_has_the_last_word_on_a_doubt():
    rows, flags, _ = DOUBTS["a mean among the raters"]
    assert "by 5 raters" in venire.agree(rows, where="rater=*").read
    rows, flags, _ = DOUBTS["an unnamed mean"]
    assert "by 5 raters" in venire.agree(rows, **flags, value=["*", "final"]).read
    assert "of 9 items" in venire.agree(DOUBTS["a form's other question"][0], value="*").read


def test_a_mean_among_the_judges_stops():
    scores = WIDE.add_prefix("m_").assign(m_mean=WIDE.mean(axis=1))
    with pytest.raises(InputError, match="sum up the others: m_mean"):
        r_of(scores, score="m_*")


def test_no_guessed_column_is_cut_from_the_line():
    wide = pd.DataFrame(np.tile(WIDE.T, 5), columns=[f"img{n}" for n in range(100)])
    read = venire.agree(wide, shape="items").read
    assert all(f"'img{n}'" in read for n in range(100))


@pytest.mark.parametrize(
    ("last", "items", "set_aside"),
    [("mean,5,5,5,5", 21, {}), ("mean,3.1,2.9,3.0,3.2", 20, {"footer row": 1})],
)
def test_a_last_row_called_mean_is_an_item_or_a_counted_footer(tmp_path, last, items, set_aside):
    found = venire.agree(saved(tmp_path / "r.csv", WIDE.to_csv() + last), shape="raters")
    assert (f"of {items} items" in found.read, found.set_aside) == (True, set_aside)


@pytest.mark.parametrize(
    "columns",
    [
        {"ASSIGNMENT:status": "REJECTED"},
        {"Submission id": "1", "Status": "RETURNED"},
        {"_unit_id": 1, "_tainted": True},
    ],
)
def test_other_crowds_rejected_work_is_set_aside(columns):
    rows = pd.concat([LONG, SCORES.assign(rater="bot", value=5, **columns).drop(columns="judge")])
    assert (alpha(rows), venire.agree(rows).set_aside) == (alpha(LONG), {"rejected": 20})


def test_an_items_own_status_is_no_rejection():
    assert venire.agree(LONG.assign(status="Rejected")).set_aside == {}


def test_means_within_nine_points_are_not_put_on_ten():
    norms = pd.DataFrame({"item": ITEMS, "mean": 0.2 + 1.6 * TRUE, "sd": 1, "n": 50})
    scores = SCORES.assign(value=2 * TRUE)
    found = venire.audit(ratings=norms, judgments=scores, judge_scale=(1, 10))
    assert found.table("pools")["mae"].isna().all()
    assert "within 1 to 9" in json.dumps(found.as_dict())
    stated = venire.audit(ratings=norms, judgments=scores, judge_scale=(1, 10), scale=(1, 9))
    assert stated.table("pools")["mae"].notna().all()


def test_a_concepts_table_may_have_extra_columns_and_any_case(tmp_path, caplog):
    study = GeneratedStudy(tmp_path)
    header = "ID,Notes,Subject.US,SUBJECT.Cn,Prompt.EN,Checked by"
    saved(tmp_path / "concepts.csv", f"{header}\nsoup,hot,chowder,congee,Good?,Kim\n")
    study.pairs["concepts"] = "concepts.csv"
    assert study.plan().items == 2
    assert "did not read Notes, Checked by" in caplog.text
    saved(tmp_path / "concepts.csv", f"{header},Catgory\nsoup,hot,chowder,congee,Good?,Kim,food\n")
    with pytest.raises(InputError, match="Did you mean 'category'"):
        study.plan()


def test_arrow_holds_no_python_bytes_that_it_could_free_at_exit():
    data = bytes(range(200))
    before, reader = sys.getrefcount(data), arrow_reader(data)
    assert (sys.getrefcount(data), reader.read()) == (before, data)


PASSAGES = [
    "the cat of a friend sat on the mat all day",
    "a storm hit the coast of Spain in the night",
    "the price of a loaf rose again this winter",
    "most of a city slept through the long parade",
    "birds sing early when summer comes to the hills",
]
SOUND = {
    "file names": (
        WIDE.T.rename(columns=lambda i: f"img_{i[1:]}.{'png' if i == 'i3' else 'jpg'}"),
        {"shape": "items"},
    ),
    "passages": (WIDE[:5].T.set_axis(PASSAGES, axis=1), {"shape": "items"}),
    "two teams": (WIDE.set_axis(["A1", "A2", "A3", "B1"], axis=1), {"shape": "raters"}),
    "close shares": (WIDE / 100 + np.linspace(0, 0.9, 20)[:, None], {"shape": "raters"}),
    "a model's tasks": (LONG.assign(task=["instruction following", "summary"] * 40), {}),
}


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_file_raises_no_doubt(name):
    data, flags = SOUND[name]
    assert "by 4 raters" in venire.agree(data, **flags).read


def test_no_wrong_reading_of_public_files_is_suggested(public_data):
    def suggestions(path):
        return re.findall(r"\n +(--.*)", run_cli("agree", path, "--json").json["error"]["fix"])

    (only,) = suggestions(public_data("music-emotion") / "data_ratings.all.csv")
    assert only.startswith("--item excerpt --rater user --value anger")
    assert suggestions(public_data("bass") / "BASS_data.csv") == []
