import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.reading import is_norms, read_norms, read_ratings
from venire._util.errors import InputError
from venire.readers.inputs import RatingInput
from venire.readers.options import RatingOptions


@pytest.fixture
def write(tmp_path):
    def write(text, name="r.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def read(write):
    return lambda text, **flags: read_ratings([write(text)], RatingOptions(**flags))


def listed(file, columns="item rater value"):
    return sorted(file.rows[columns.split()].itertuples(index=False, name=None))


def answers(*texts):
    return "item;rater;value\n" + "".join(f"i{n};a;{text}\n" for n, text in enumerate(texts))


def test_a_long_file_keeps_ids_as_text_and_knows_its_rows(read):
    file = read("Item, RATER ,Pool,value,Category\n007,1,NA,4,food\n\n1e3,1,NA,2.5,art\n")
    assert listed(file, "item question pool rater answer value category") == [
        ("007", "value", "NA", "1", "4", 4, "food"),
        ("1e3", "value", "NA", "1", "2.5", 2.5, "art"),
    ]
    assert file.where(1) == "r.csv, row 4"
    assert list(file.rows["item"].cat.categories) == ["007", "1e3"]
    assert not file.rows["label_studio"].any()
    assert (file.set_aside, file.notes) == ({}, ())


SHAPES = {
    "long": ("item,rater,question,value\na,r1,fit,1\na,r2,fit,2\nb,r1,fit,3\na,r1,joy,4\n", {}),
    "flags": (
        "pic,who,q,x\na,r1,fit,1\na,r2,fit,2\nb,r1,fit,3\na,r1,joy,4\n",
        {"item": "pic", "rater": "who", "question": "q", "value": ("x",)},
    ),
    "common names": (
        "item_id,WorkerId,question,rating\na,r1,Fit,1\na,r2,fit,2\nb,r1,fit,3\na,r1,joy,4\n",
        {},
    ),
    "questions": ("item,rater,Fit,Joy\na,r1,1,4\na,r2,2,\nb,r1,3,\n", {"value": ("fit", "joy")}),
    "the spec's questions": (
        "item,rater,Fit,age,Joy\na,r1,1,30,4\na,r2,2,41,\nb,r1,3,30,\n",
        {"questions": ("fit", "joy", "other")},
    ),
    "raters": ("item,question,r1,r2,mean\na,fit,1,2,1.5\nb,fit,3,,3\na,joy,4,,4\n", {}),
    "raters by question": (
        "pic,r1_fit,r2_fit,r1_joy\na,1,2,4\nb,3,,\n",
        {"value": ("fit", "joy")},
    ),
    "items": ("rater,a_fit,b_fit,a [Joy]\nr1,1,3,4\nr2,2,,\n", {"questions": ("fit", "joy")}),
    "a form's grids": (
        "Timestamp,Email Address,fit [a],fit [b],joy [a]\n1/2 9:00,r1,1,3,4\n1/2 9:05,r2,2,,\n",
        {"value": ("fit", "joy")},
    ),
    "lists": (
        '{"item": "a", "rater": ["r1", "r2"], "fit": [1, 2], "joy": [4, null]}\n'
        '{"item": "b", "rater": ["r1"], "fit": [3]}',
        {"value": ("fit", "joy")},
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_ratings(read, shape):
    text, flags = SHAPES[shape]
    assert listed(read(text, **flags), "item rater question value") == [
        ("a", "r1", "fit", 1),
        ("a", "r1", "joy", 4),
        ("a", "r2", "fit", 2),
        ("b", "r1", "fit", 3),
    ]


def test_a_column_for_each_rater_leaves_out_text_and_says_so(read):
    file = read("pic,prompt,Ann,Bo,Notes\na,a cat,1,2,ok\nb,a dog,3,,\n", shape="raters")
    assert listed(file) == [("a", "Ann", 1), ("a", "Bo", 2), ("b", "Ann", 3)]
    assert file.set_aside == {"empty": 1, "unread column": 2}
    assert file.where(2) == "r.csv, row 2, column Bo"
    assert any("did not read prompt, Notes" in note for note in file.notes)


@pytest.mark.parametrize(("header", "shape"), [("rater1,rater2", None), ("Ann,Bo", "raters")])
def test_rows_are_the_items_where_no_column_names_them(read, header, shape):
    file = read(f"{header}\n1,1\n1,2\n2,2\n", shape=shape)
    assert listed(file, "item value") == [
        ("1", 1),
        ("1", 1),
        ("2", 1),
        ("2", 2),
        ("3", 2),
        ("3", 2),
    ]


def test_a_pattern_picks_columns(read):
    file = read("item,s_ann,s_bo,width\na,1,2,3\n", shape="raters", value=("s_*",))
    assert listed(file) == [("a", "s_ann", 1), ("a", "s_bo", 2)]


QUALTRICS = """\
StartDate,Status,Progress,Duration (in seconds),ResponseId,DistributionChannel,Age,img1,img2
Start Date,Response Type,Progress,Duration (in seconds),Response ID,Channel,Age?,Good?,Good?
"{""ImportId"":""startDate""}",x,x,x,x,x,x,x,x
2026-01-01,Survey Preview,100,5,R_0,preview,1,1,1
2026-01-02,IP Address,100,63,R_1,anonymous,34,4 - Agree,2
2026-01-02,IP Address,50,9,R_2,anonymous,51,5,
"""


def test_qualtrics_needs_no_flags(read):
    file = read(QUALTRICS)
    assert listed(file) == [("img1", "R_1", 4), ("img1", "R_2", 5), ("img2", "R_1", 2)]
    assert file.set_aside == {"empty": 1, "preview": 1, "unread column": 1}


def test_anonymous_respondents_of_two_forms_stay_apart(write):
    form = "Timestamp,a,b\n2026/01/02 9:00,1,2\n2026/01/02 9:00,3,4\n"
    file = read_ratings([write(form, "x.csv"), write(form, "y.csv")], RatingOptions())
    assert file.rows["rater"].nunique() == 4
    assert len(file.rows) == 8


@pytest.mark.parametrize(
    "text", ["case,yes,no,Total\nx,2,1,3\ny,0,1,1\n", "no,yes,case\n1,2,x\n1,,y\n"]
)
def test_counts_become_ratings_by_unknown_raters(read, text):
    assert listed(read(text, shape="counts"), "item rater answer") == [
        ("x", "", "no"),
        ("x", "", "yes"),
        ("x", "", "yes"),
        ("y", "", "no"),
    ]


@pytest.mark.parametrize(
    "text",
    ["4.0", "4,0", "４", "4 - Agree", "4=Agree", "4. Agree", "(4) Agree", "Agree (4)", "4 同意",
     "4分", "4（同意）", "4 stars", "4 – Agree", "4: better than 3"],
)  # fmt: skip
def test_spellings_of_a_number_are_one_answer(read, text):
    assert listed(read(answers("4", text)), "answer value") == [("4", 4), ("4", 4)]


@pytest.mark.parametrize("text", ["3-4", "3/5", "2026-01-02", "3D", "1st", "3 or 4", "#DIV/0!"])
def test_what_only_starts_like_a_number_is_none(read, text):
    file = read(answers("4", "5", text))
    assert file.rows["answer"][2] == text
    assert np.isnan(file.rows["value"][2])
    assert "first at r.csv, row 4" in file.notes[-1]


def test_codes_that_are_equal_as_numbers_are_reported(read):
    assert read(answers("1.1", "1.10")).notes == ("Read '1.10' and '1.1' as one answer.",)


def test_one_number_with_two_labels_is_no_scale_point(read):
    file = read(answers("1 dog", "1 cat", "2 dogs"))
    assert file.rows["answer"].tolist() == ["1 dog", "1 cat", "2 dogs"]
    assert file.rows["value"].isna().all()


def test_pools_may_label_a_scale_in_their_own_languages(read):
    file = read("item,rater,pool,value\na,1,en,4 - Agree\na,1,de,4 - Stimme zu\n")
    assert listed(file, "answer value") == [("4", 4), ("4", 4)]


def test_missing_answers_are_counted(read):
    texts = ("3", "", "N/A", "nan", "-", "None", "-99.0", "9 - Don't know", "SKIP")
    file = read(answers(*texts), missing=("-99", "Don't know", "skip"))
    assert file.rows["value"].tolist() == [3]
    assert file.set_aside == {"empty": 1, "missing": 7}


def test_among_words_none_is_an_answer_and_case_is_not(read):
    file = read(answers("None", "mild", "Mild", "mild."))
    assert file.rows["answer"].tolist() == ["None", "mild", "mild", "mild"]


def test_identical_repeats_count_once(read):
    file = read("item,rater,value\na,x,4\na,x,4.0\nb,x,1\n")
    assert listed(file) == [("a", "x", 4), ("b", "x", 1)]
    assert file.set_aside == {"identical repeat": 1}
    assert file.where(1) == "r.csv, row 4"


def test_conflicting_repeats_name_both_rows_even_across_files(write):
    first = write("item,rater,value\na,x,4\nb,x,1\n", "one.csv")
    second = write("item,rater,value\nb,x,2\na,x,5\n", "two.csv")
    with pytest.raises(InputError, match="2 problems") as caught:
        read_ratings([first, second], RatingOptions())
    assert "one.csv, row 3 and two.csv, row 2" in str(caught.value)
    file = read_ratings(
        [RatingInput.parse(f"us={first}"), RatingInput.parse(f"cn={second}")], RatingOptions()
    )
    assert listed(file, "pool value") == [("cn", 2), ("cn", 5), ("us", 1), ("us", 4)]


def test_unknown_raters_may_repeat(read):
    assert listed(read("item,value\na,4\na,4\na,5\n")) == [("a", "", 4), ("a", "", 4), ("a", "", 5)]


def test_a_file_with_an_equals_sign_stays_a_file(write):
    path = write("", "n=5.csv")
    assert RatingInput.parse(path) == RatingInput(path)
    assert RatingInput.parse("us=ratings.csv") == RatingInput(Path("ratings.csv"), "us")


def test_two_columns_can_name_an_item(read):
    file = read("doc,model,rater,value\n1,a,x,4\n1,b,x,5\n", item="doc+model", cluster="doc")
    assert listed(file, "item cluster") == [("1 / a", "1"), ("1 / b", "1")]


def test_an_items_own_question_is_no_scale(read):
    rows = "".join(f"{n},x,What is {n}?,1\n" for n in range(30))
    file = read("item,rater,question,score\n" + rows, value=("score",))
    assert list(file.rows["question"].cat.categories) == ["score"]


def test_a_dataframe_reads_like_a_file():
    frame = pd.DataFrame(
        {"item": [7.0, 8.0, 9.0], "rater": pd.Categorical(["x"] * 3), "value": [0.1, None, 3]}
    ).astype({"value": "float32"})
    for source in (frame, frame.set_index("item")):
        file = read_ratings([source], RatingOptions(pool_name="us", question_name="fit"))
        assert listed(file, "item pool question value") == [
            ("7", "us", "fit", 0.1),
            ("9", "us", "fit", 3),
        ]
        assert file.where(1) == "DataFrame, row 3"


def test_lookalike_ids_stay_apart_but_pools_merge(read):
    file = read("item,rater,pool,value\na,Ann,us,1\na,ann,us,2\na,Bo,US,2\n")
    assert listed(file, "rater pool") == [("Ann", "us"), ("Bo", "us"), ("ann", "us")]
    assert any("look alike" in note for note in file.notes)


def test_a_rater_with_no_pool_is_set_aside(read):
    assert read("item,rater,pool,value\na,x,us,1\na,y,,2\n").set_aside == {"no pool": 1}


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (
            "pic,Ann,Bo\na,1,2\n",
            {},
            r"(?s)pic, Ann, Bo.*--shape raters\s+reads 2 ratings of 1 item",
        ),
        ("item,rater,fit,joy\na,x,1,2\n", {}, "--value fit --value joy"),
        ("item,rater,value\na,x,1\n", {"pool": "pools"}, "no column 'pools'"),
        ("item,rater,value\na,x,1\n,y,2\n", {}, r"no item\.\n  where: r.csv, row 3"),
        ("item,rater,label,harm\na,x,1,2\n", {}, "--value label --value harm"),
        (
            "timestamp,image,user,fit,joy\n1,a,x,1,2\n2,b,x,1,2\n",
            {},
            "--item image --rater user --value fit --value joy",
        ),
        ("item,rater,value\n", {}, "no row below"),
        ("item,rater,value\na,x,N/A\n", {}, "no ratings, only: 1 missing"),
        (answers("2", "1,234"), {}, r"(?s)could mean 1\.234 or 1234.*row 3"),
        ("item,rater,value\na,x,1\n", {"questions": ("fit", "joy")}, "--question-name"),
        ("item,rater,pool,value\na,x,cn,1\n", {"pool_name": "us"}, "names its own pools: cn"),
        ("item,rater,c,value\na,x,1,1\na,y,2,1\n", {"cluster": "c"}, "more than one cluster"),
        (
            "rater,years,a,b\nx,34,1,2\ny,51,2,5\n",
            {"shape": "items"},
            "lie far from the others': years",
        ),
        ("item,r1,r2,difficulty\na,1,2,3\n", {}, "raters too: difficulty"),
        ("rater,a_x,a_y,b_x,b_y\nr,1,2,3,4\n", {"shape": "items"}, "--value x --value y"),
        ("1,1,2\n2,2,2\n3,1,1\n", {"shape": "raters"}, "no header"),
        ("item,yes,no\na,0.5,0.5\n", {"shape": "counts"}, "'0.5' is not a count"),
        ('{"item": "a", "rater": [1, 2], "value": [1]}', {}, "differ in length"),
    ],
)
def test_doubt_is_an_error_that_names_its_cause(read, text, flags, message):
    with pytest.raises(InputError, match=message):
        read(text, **flags)


WORDS = ["item", "rater", "pool", "value", "question", "r1", "r2", "Timestamp", "mean", "sd", "n"]
CELLS = ["", "", "1", "2", "a", "A", "1,234", "4 - x", "N/A", "-", "[1]", "a_x", "b [x]", "é"]


@settings(
    deadline=None, max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(
    st.lists(st.sampled_from(WORDS + CELLS), min_size=1, max_size=4),
    st.lists(st.lists(st.sampled_from(CELLS), min_size=4, max_size=4), max_size=4),
    st.sampled_from([None, "long", "raters", "items", "counts"]),
    st.sampled_from([[], ["item", "rater", "value"]]),
)
def test_any_table_gives_ratings_or_an_input_error(read, header, rows, shape, start):
    header = (start + header)[:4]
    text = "\n".join(";".join(row[: len(header)]) for row in [header, *rows])
    try:
        file = read(text, shape=shape)
    except InputError:
        return
    assert (file.rows[["item", "question", "answer"]] != "").all().all()
    assert file.where(file.rows.index[-1]).startswith("r.csv")


def test_long_norms_need_no_flags(write):
    path = write(
        "Item;Question;Pool;Mean;SD;N\na;fit;us;2,5;1;1.200\nb;fit;us;3;;1\nc;fit;us;NA;NA;0\n"
    )
    assert is_norms(path, RatingOptions())
    assert not is_norms(write(answers("1"), "other.csv"), RatingOptions())
    file = read_norms(path, RatingOptions())
    assert listed(file, "item question pool mean sd n") == [
        ("a", "fit", "us", 2.5, 1, 1200),
        ("b", "fit", "us", 3, 0, 1),
    ]
    assert file.set_aside == {"missing": 1}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,x,1,9\nb,2,-1,9\nc,2,1,2.5\nd,2,,9", "4 problems"),
        ("a,2,1,9\na,3,1,9", "r.csv, row 2 and r.csv, row 3"),
    ],
)
def test_impossible_norms_are_refused(write, rows, message):
    with pytest.raises(InputError, match=message):
        read_norms(write("item,mean,sd,n\n" + rows), RatingOptions())


def test_bass_norms_give_the_published_correlation(public_data):
    path = public_data("bass") / "BASS_data.csv"
    us, cn = (
        read_norms(
            path,
            RatingOptions(
                item="file_name",
                mean=f"val_mean_{p}",
                sd=f"val_sd_{p}",
                n=f"val_n_{p}",
                pool_name=p,
            ),
        ).rows
        for p in ("us", "ch")
    )
    assert len(us) == 583
    assert us["mean"].corr(cn["mean"]) == pytest.approx(0.9362, abs=5e-5)


def test_public_files_read_as_pandas_reads_them(public_data):
    path = public_data("music-emotion") / "data_ratings.all.csv"
    questions = tuple(json.loads(path.with_name("expected.json").read_text())["emotions"])
    options = RatingOptions(item="excerpt", rater="user", pool="language", value=questions)
    rows = read_ratings([path], options).rows
    expected = pd.read_csv(path).groupby("language")[list(questions)].sum().stack()
    assert rows.groupby(["pool", "question"])["value"].sum().to_dict() == expected.to_dict()

    tables = public_data("reference-values")
    assert len(read_ratings([tables / "cac.raw4raters.csv"], RatingOptions()).rows) == 41
    counts = read_ratings([tables / "distrib.6raters.csv"], RatingOptions(shape="counts")).rows
    assert counts["item"].value_counts().tolist() == [6] * 15


def test_a_word_in_the_order_is_an_answer_among_words_alone(read):
    text = "item,rater,region,fit\na,x,NA,NA\na,y,EU,2\nb,x,N/A,3\n"
    asked = {"value": ("region", "fit"), "order": ("NA", "EU")}
    kept = [("fit", "2"), ("fit", "3"), ("region", "EU")]
    assert listed(read(text, **asked), "question answer") == [*kept, ("region", "NA")]
    assert listed(read(text, **asked, missing=("na",)), "question answer") == kept
    assert "--order is kept" in " ".join(read(text, value=("region",)).notes)
