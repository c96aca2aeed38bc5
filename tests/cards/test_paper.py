"""`venire paper`: LaTeX that compiles, and says only what the study recorded."""

import re
import shutil
import subprocess

import pandas as pd
import pytest

import venire
from tests.support.cli import run_cli
from tests.support.judging import deterministic_judge, judge
from tests.support.studies.rating import RatingStudy
from venire.cards.paper.latex import escape, macro_name
from venire.cards.paper.write import _macro_names

AWKWARD = "50% & $x_1$"
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")


def compiled(preview):
    """The PDF's text."""
    latex = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", preview.name]
    for command in (latex, ["bibtex", preview.stem], latex, latex):
        done = subprocess.run(command, cwd=preview.parent, capture_output=True)
        assert done.returncode == 0, done.stdout[-2000:]
    assert b"undefined" not in done.stdout
    text = subprocess.check_output(["pdftotext", preview.with_suffix(".pdf"), "-"], text=True)
    return " ".join(text.split())


@pytest.fixture
def study(tmp_path):
    pools = {
        "us": {"raters": 4, "language": "fr", "description": rf"{AWKWARD} \input{{x}} ~^# Zoë 值"},
        "cn": {"raters": 4},
    }
    questions = {"q_1": {"scale": [1, 5], "text": "Good?"}}
    study = RatingStudy(
        tmp_path / "study", 10, pools=pools, questions=questions, card={"title": AWKWARD}
    )
    rows = [
        (item, pool, f"{pool}{rater}", 1 + (place + (place % (rater + 2) == 0) + shift) % 5)
        for place, item in enumerate(study.ids)
        for shift, pool in enumerate(pools)
        for rater in range(4)
    ]
    study.annotate.import_ratings(pd.DataFrame(rows, columns=["item", "pool", "rater", "q_1"]))
    return study.edit(exclude={"raters": {"cn3": "Failed 100% of checks."}})


@needs_latex
@pytest.mark.slow
def test_it_compiles_with_users_text_and_quotes_the_audit(study, tmp_path, fake_chat):
    fake_chat.respond = deterministic_judge
    judge(study, fake_chat, name="seer_1")
    written = venire.paper(study.spec, tmp_path / "paper")
    text = compiled(written.preview)
    assert re.search(r"50% & \$x.1\$", text)
    assert "Failed 100% of checks" in text
    assert "Krippendorff" in text.rpartition("References")[2]
    score = venire.audit(study.spec).leaderboards[0].standings[0].score
    table = (tmp_path / "paper" / "venire-table-leaderboard.tex").read_text()
    assert f"{score:z.2f}".replace("-", "$-$") in table
    assert {".pdf", ".svg", ".tex", ".bib"} == {path.suffix for path in written.files}
    assert [note for note in written.notes if "U+" in note]


def test_a_release_states_no_more_languages_than_its_spec(study, tmp_path):
    venire.paper(study.waive_blocking().release().path, tmp_path / "paper")
    methods = (tmp_path / "paper" / "venire-methods.tex").read_text()
    assert re.findall(r"language \w+", methods) == ["language fr"]


def test_the_methods_say_what_was_recorded_and_no_more(study, tmp_path):
    stale = tmp_path / "venire-table-leaderboard.tex"
    stale.write_text("of an earlier run")
    assert run_cli("paper", study.folder, "--out", tmp_path).code == 0
    methods = (tmp_path / "venire-methods.tex").read_text()
    assert "In the pool cn, 3 raters rated 20 items, with 3 per item" in methods
    assert "In the pool us (language fr; 50" in methods
    assert "We excluded 1 rater" in methods
    assert not re.search("attention|judge|alt-test|simulated", methods)
    assert not stale.exists()
    alpha = study.validate().questions["q_1"].overall.pools["us"].alpha.value
    numbers = (tmp_path / "venire-numbers.tex").read_text()
    assert rf"\newcommand{{\alphaQOneUs}}{{{alpha:.2f}}}" in numbers


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        (AWKWARD, r"50\% \& \$x\_1\$"),
        ("a--b\n\nc", "a-{}-b c"),
        ("é", r"\'{e}"),
        ("[x]", "{[}x{]}"),
    ],
)
def test_text_stays_text(text, latex):
    assert escape(text) == latex


def test_a_macro_has_only_letters():
    assert macro_name("score", "q_1", "gpt-4o") == "scoreQOneGptFourO"


def test_judges_whose_macros_clash_keep_theirs_whoever_leads():
    dotted, plain = ("score", "gpt-4.1"), ("score", "gpt-41")
    names = {dotted: "scoreGptFourOne", plain: "scoreGptFourOneX"}
    assert _macro_names([dotted, plain]) == _macro_names([plain, dotted]) == names
