"""A misspelt table or column is an error, whether an audit writes it or something reads it."""

import ast

import jinja2
import pandas as pd
import pytest

import venire
from tests.support.manual import blocks
from tests.support.paths import ROOT
from tests.support.studies.outputs import OutputStudy
from tests.support.synthetic_judges import SyntheticStudy, rankings, verdicts
from venire.cards.audit.sections import Section
from venire.cards.audit.views import TableView
from venire.cards.html import _environment
from venire.validation.audits import all_audits
from venire.validation.audits.leaderboard import COMPARISONS
from venire.validation.audits.model_origin import ORIGIN
from venire.validation.audits.schema import TABLES, declare_table, table_named
from venire.validation.stats.estimates import Estimate

SYNTHETIC = SyntheticStudy(pairs=20, raters=3)
KEYS = {"question": "fit", "judge": "a", "other": "b", "pool": "west"}
STATISTICS = {
    "r_difference": Estimate(0.1),
    "mae_difference": Estimate(0.2),
    "difference": Estimate(0.1),
}


@pytest.fixture(scope="module")
def audit(tmp_path_factory):
    """An audit with a row in every table."""
    ratings = SYNTHETIC.ratings.drop(columns=["variant", "category"])
    scores = pd.concat(
        SYNTHETIC.judge(f"m{n}", origin=("east", "west")[n % 2], condition=name, persona=persona)
        for n in range(4)
        for name, persona in (("neutral", None), ("as-west", "west"))
    )
    rated, judged = (
        pd.concat(
            table.assign(question=question, value=values)
            for question, values in (
                ("fit", table["value"].astype(str)),
                ("joy", (6 - table["value"]).astype(str)),
                ("kind", table["value"].gt(3).map({True: "cat", False: "dog"})),
            )
        )
        for table in (ratings, scores)
    )
    return venire.audit(
        ratings=rated,
        judgments=[judged, verdicts("m0", 1, 1, size=20), rankings("m0", 1, 0, ["t1", "t2"])],
        versions=("m0", "m1"),
        out=tmp_path_factory.mktemp("audit"),
    )


@pytest.fixture
def scratch_tables():
    before = dict(TABLES)
    yield
    TABLES.clear()
    TABLES.update(before)


@pytest.fixture
def audit_of_votes(tmp_path):
    votes = OutputStudy(tmp_path).votes()
    given = votes.drop_duplicates(["item", "order"])[["item", "order", "value"]].assign(judge="m0")
    return venire.audit(ratings=votes, judgments=given, items=tmp_path / "rows.jsonl", out=tmp_path)


def test_every_declared_table_is_exported_with_its_columns_in_order(audit, audit_of_votes):
    audits = {name: one for one in (audit_of_votes, audit) for name in one.tables}
    assert audits.keys() == TABLES.keys()
    for name, table in TABLES.items():
        exported, folder = audits[name].as_dict()["tables"], audits[name].report.parent
        extras = [*table.extras, *table.optional]
        assert list(exported[name][0]) == [*table.keys, "items", *table.statistics, *extras]
        bounds = [one + end for one in table.statistics for end in ("", "_low", "_high")]
        written = pd.read_csv(folder / "audit-tables" / f"{name}.csv")
        wider = [column for column in written if "_new_raters_" in column]
        assert list(written) == [*table.keys, "items", *bounds, *extras, *wider, "reasons"]


def test_a_row_takes_the_declared_order():
    row = COMPARISONS.row(dict(reversed(KEYS.items())), 3, dict(reversed(STATISTICS.items())))
    assert list(row.as_dict()) == [*KEYS, "items", *STATISTICS, "p_adj_difference"]


@pytest.mark.parametrize(
    ("keys", "statistics", "extras", "said"),
    [
        (KEYS | {"poool": "x"}, STATISTICS, {}, "no key 'poool'. Did you mean 'pool'"),
        (KEYS, STATISTICS | {"r_diference": Estimate(0)}, {}, "no statistic 'r_diference'"),
        (KEYS, STATISTICS, {"p": 0.5}, "no extra 'p'"),
        (KEYS, STATISTICS, {"r_difference": 0.5}, "no extra 'r_difference'"),
        ({"question": "fit"}, STATISTICS, {}, "'comparisons' lacks the key 'judge'"),
        (KEYS, {"r_difference": Estimate(0)}, {}, "lacks the statistic 'mae_difference'"),
    ],
)
def test_a_row_needs_exactly_the_declared_columns(keys, statistics, extras, said):
    with pytest.raises(KeyError, match=said):
        COMPARISONS.row(keys, 3, statistics, extras)


def test_only_an_optional_extra_may_be_left_out():
    keys, statistics = dict.fromkeys(ORIGIN.keys, "x"), {"effect": Estimate(0)}
    row = ORIGIN.row(keys, 0, statistics, {"models": 1, "other_models": 1, "p": None})
    assert "least_p" not in row.as_dict()
    assert TableView("", ORIGIN, [row], ["least_p"]).cells[0][-1] == "-"
    with pytest.raises(KeyError, match="lacks the extra 'p'"):
        ORIGIN.row(keys, 0, statistics, {"models": 1, "other_models": 1})


@pytest.mark.usefixtures("scratch_tables")
@pytest.mark.parametrize(
    ("declaration", "said"),
    [
        (("pools", "judge", "r"), "declared twice"),
        (("new", "judge", "r r"), "'r' twice"),
        (("new", "judge", "rank", "rank_low"), "'rank_low' twice"),
        (("new", "judge items", "r"), "'items' twice"),
    ],
)
def test_names_cannot_collide(declaration, said):
    with pytest.raises(ValueError, match=said):
        declare_table(*declaration)


@pytest.mark.parametrize(
    ("read", "said"),
    [
        (lambda: table_named("tilts"), "Did you mean 'tilt'"),
        (lambda: COMPARISONS.select([], jugde="a"), "Did you mean 'judge'"),
        (lambda: COMPARISONS.row(KEYS, 3, STATISTICS).key("bye"), "key 'bye'"),
        (lambda: TableView("", COMPARISONS, [], ["r_diference"]), "no column 'r_diference'"),
        (lambda: Section("", "pool", "r", ""), "Did you mean 'pools'"),
        (lambda: Section("", "pools", "r* spearmann", ""), "no column 'spearmann'"),
        (lambda: Section("", "pools", "r", "", by_facet="mea"), "no column 'mea'"),
        (lambda: Section("", "tilt", "tilt p*", ""), "no statistic 'p'"),
    ],
)
def test_a_misspelt_read_fails_even_without_rows(read, said):
    with pytest.raises(KeyError, match=said):
        read()


def test_a_misspelt_table_of_a_result_is_not_an_empty_one(audit):
    with pytest.raises(KeyError, match="Did you mean 'geometry'"):
        audit.leading("geometri")


@pytest.mark.parametrize(
    "text",
    ["{{ row.figures.rr }}", "{% if row.extras['verdikt'] %}{% endif %}", "{{ row.keys.jugde }}"],
)
def test_a_template_cannot_read_a_misspelt_column(audit, text):
    with pytest.raises(jinja2.UndefinedError):
        _environment().from_string(text).render(row=audit.leading("geometry")[0])


def test_columns_that_are_read_in_rare_branches_are_declared():
    """A sentence that few judges earn would otherwise fail only for the user who has one."""
    tables = TABLES.values()
    declared = {
        "keys": {name for table in tables for name in table.keys},
        "figures": {name for table in tables for name in table.statistics},
        "extras": {name for table in tables for name in (*table.extras, *table.optional)},
    }
    declared["stats"] = declared["figures"]
    reads = []
    for path in [*ROOT.glob("validation/audits/*.py"), *ROOT.glob("cards/audit/*.py")]:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant):
                holder = ast.unparse(node.value).split(".")[-1]
                reads += [(holder, node.slice.value)] * (holder in declared)
    assert len(reads) > 50
    assert [(holder, name) for holder, name in reads if name not in declared[holder]] == []


@pytest.mark.usefixtures("scratch_tables")
def test_the_manuals_new_statistic_reaches_the_json_and_the_csv(monkeypatch, tmp_path):
    (code,) = (code for _, code in blocks(ROOT / "docs" / "audit.md") if "declare_table(" in code)
    example = {}
    exec(code, example)
    audits = (*all_audits.ORDERED_AUDITS, example["audit_exact"])
    monkeypatch.setattr(all_audits, "ORDERED_AUDITS", audits)
    ratings, judge = SYNTHETIC.ratings.query("pool == 'west'"), SYNTHETIC.judge("j", 1)
    found = venire.audit(ratings=ratings, judgments=judge, out=tmp_path)
    means = ratings.groupby("item")["value"].mean()[judge["item"]].to_numpy()
    expected = (judge["value"] == means.round()).mean()
    assert found.as_dict()["tables"]["exact"][0]["match"]["value"] == pytest.approx(expected)
    written = pd.read_csv(tmp_path / "audit-tables" / "exact.csv")
    assert written["match_low"][0] < written["match"][0] == pytest.approx(expected)
    assert "exact.csv" in found.report.read_text("utf-8")
