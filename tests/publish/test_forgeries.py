"""Edits to a release whose hashes were made to fit again."""

import io
import json
import re
import shutil
import subprocess

import pytest
from PIL import Image

import venire
from tests.support.cli import run_cli
from tests.support.fake_servers.chat import openai_chat_server
from tests.support.images import make_image
from tests.support.judging import deterministic_judge, judge
from tests.support.releases import reseal, rewrite_json, rewrite_rows, rewrite_text
from tests.support.studies.image_files import QUESTION, FileStudy
from venire._util.hashing import digest

pytestmark = pytest.mark.slow

SCENES = [{"kind": "gauge", "count": 2}]
TEMPLATE = '{% extends "card.md" %}{% block citation %}## Citation\n\nCite us.{% endblock %}'
WAIVER = "A tiny study."


@pytest.fixture(scope="module")
def author(tmp_path_factory):
    """A released study with some of everything."""
    study = FileStudy(
        tmp_path_factory.mktemp("author"),
        questions={"liking": QUESTION, "origin": {"choices": ["us", "cn"], "text": "Where?"}},
        gates=[
            {"check": "divergence", "question": "liking"},
            {"check": "reliability", "question": "liking", "min": 0.99},
        ],
        splits={"test": 0.75, "demo": 0.25},
        probes={"sizes": ["large"], "scenes": SCENES},
        triplets={"scenes": SCENES},
        license="cc-by-nc-4.0",
        card={"description": "Dishes from two cuisines.", "authors": ["The Lab"]},
        baselines=["seer"],
    ).rated(raters=6)
    origin = study.ratings(question="origin", raters=6)
    study.annotate.import_ratings(origin.assign(value=origin["item"].str[-2:]))
    study.edit(exclude={"raters": {"person5@us.example.org": "Rushed."}, "items": {"g11": "Dull."}})
    with pytest.MonkeyPatch.context() as patch, openai_chat_server(patch) as fake_chat:
        fake_chat.respond = deterministic_judge
        for split in ("test", "demo"):
            judge(study, fake_chat, name="seer", split=split)
    study.waive_blocking().release()
    return study


@pytest.fixture
def release(author, tmp_path):
    return shutil.copytree(author.folder / "releases" / "tiny-1.0.0", tmp_path / "release")


def swap_edits_with_controls(probes):
    for row in probes:
        row |= {
            name.replace(one, other): value
            for name, value in row.items()
            for one, other in (("image_flip", "image_null"), ("image_null", "image_flip"))
            if name.startswith(one)
        }


def card(old, new):
    return lambda release: rewrite_text(release / "README.md", old, new)


def card_line(pattern, new=""):
    def forge(release):
        line = re.search(f"^{pattern}.*\n", (release / "README.md").read_text("utf-8"), re.M)
        rewrite_text(release / "README.md", line[0], new)

    return forge


def data(name, change):
    return lambda release: rewrite_json(release / f"{name}.json", change)


def rows(table, change):
    return lambda release: rewrite_rows(max((release / table).iterdir()), change)


def cell(table, where=lambda row: True, **changes):
    """Change the first row that fits. A function gives the new value from the old."""

    def change(found):
        row = next(filter(where, found))
        row.update({k: new(row[k]) if callable(new) else new for k, new in changes.items()})

    return rows(table, change)


def judgment(task, **changes):
    return cell("judgments", lambda row: row["task"] == task, **changes)


def rating(stated_status, **changes):
    return cell("ratings", lambda row: row["status"] == stated_status, **changes)


def together(*forgeries):
    return lambda release: [forge(release) for forge in forgeries]


def liking(statistics):
    return statistics["questions"]["liking"]


def png_of(image):
    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    return buffer.getvalue()


def other_example(release):
    path = min((release / "examples").iterdir())
    make_image("prettier").resize(Image.open(path).size).save(path)


def other_verdict_everywhere(release):
    statistics = json.loads((release / "statistics.json").read_bytes())
    sentence = liking(statistics)["between"][0]["why"]
    for name in ("README.md", "statistics.json"):
        rewrite_text(release / name, sentence, "The pools could not differ more.")


OTHER_IMAGE = png_of(make_image("another"))
FORGERIES = {
    "a false rater count": card("| `us` | en | 5 |", "| `us` | en | 50 |"),
    "a false image count": card("It holds 22 images", "It holds 220 images"),
    "a deleted exclusion of a rater": card_line("- Rater "),
    "a deleted exclusion of an item": card_line("- Item "),
    "another reason for an exclusion": card("Rushed.", "Failed every attention check."),
    "a deleted count of what was left out": card_line(r"\| Ratings kept but not counted"),
    "a false verdict sentence": card_line("- `liking`: ", "- `liking`: They agree perfectly.\n"),
    "a false verdict sentence in every file": other_verdict_everywhere,
    "a waived gate shown as passed": card("| waived |", "| pass |"),
    "a deleted waiver": card_line("- `reliability.* did not pass"),
    "another licence in the card's text": card("- Licence: cc-by-nc-4.0", "- Licence: mit"),
    "another licence in the card's YAML": card("license: cc-by-nc-4.0", "license: mit"),
    "another file in the card's configs": card("- items/demo-", "- items/test-"),
    "another question in the card": card("How good?", "How bad?"),
    "other loading code": card("from datasets import", "from elsewhere import"),
    "an added claim": card("## Canary", "Every rater was an expert.\n\n## Canary"),
    "a deleted canary": card_line("This is a benchmark"),
    "figures hidden in a comment": together(
        card("<!-- figures -->", "<!--\n<!-- figures -->"), card("## How it", "-->\n## How it")
    ),
    "another example image": other_example,
    "a deleted example image": lambda release: min((release / "examples").iterdir()).unlink(),
    "an added script": lambda release: (release / "tiny.py").write_text("print()"),
    "another licence in Croissant": data("croissant", lambda c: c.update(license="mit")),
    "another creator in Croissant": data("croissant", lambda c: c["creator"][0].update(name="X")),
    "a hidden synthetic flag": data("croissant", lambda c: c.pop("rai:hasSyntheticData")),
    "a false alpha": data(
        "statistics", lambda s: liking(s)["pools"]["us"]["alpha"].update(value=1)
    ),
    "a false verdict": data("statistics", lambda s: liking(s)["between"][0].update(verdict="x")),
    "a false sentence on a gate": data("gates", lambda g: g[-1].update(summary="Flawless.")),
    "a deleted gate": data("gates", list.pop),
    "another licence in the spec": data("spec", lambda s: s.update(license="mit")),
    "another version in the spec": data("spec", lambda s: s.update(version="2.0.0")),
    "an exclusion deleted from the spec": data("spec", lambda s: s["exclude"].update(raters={})),
    "a waiver deleted from the spec": data("spec", lambda s: s.update(waivers=[])),
    "a lower threshold": data("spec", lambda s: s["gates"][1].update(min=0.1)),
    "a changed rating": cell(
        "ratings", lambda row: row["question"] == "liking", value=lambda v: v % 5 + 1
    ),
    "a deleted rating": rows("ratings", lambda found: found.pop(0)),
    "an excluded rating that counts": rating("excluded", status="ok"),
    "a rating set aside": rating("ok", status="stale"),
    "a choice against its value": cell("ratings", lambda row: row["choice"] == "us", choice="cn"),
    "a simulated rating": rating("ok", simulated=True),
    "another image": cell("items", image=lambda old: old | {"bytes": OTHER_IMAGE}),
    "another image with its hash": cell(
        "items", image=lambda old: old | {"bytes": OTHER_IMAGE}, image_hash=digest(OTHER_IMAGE)
    ),
    "a false consensus": cell("items", consensus_liking_us=0.0),
    "a row in another split's file": cell("items", split="demo"),
    "a false measure": cell("measures", phash="0123456789abcdef"),
    "a false size of an edit": cell("probes", changed_area=lambda area: area * 2),
    "every edit swapped with its control": rows("probes", swap_edits_with_controls),
    "a reworded trace": cell("probes", clean=lambda text: text + " Trust me."),
    "a reworded response": cell("triplets", correct=lambda text: text + " Trust me."),
    "an exclusion deleted from the outcomes": rows("outcomes", list.pop),
    "a rating against its reply": judgment("rating", value=lambda value: value % 5 + 1),
    "a verdict against its reply": judgment("grounding", value=lambda value: 1 - value),
    "a score against its reply": judgment("ranking", value=7.0),
    "a fact against its reply": judgment("fact", value=lambda v: 1 - (v or 0), outcome="ok"),
    "a judgment without its reply": judgment("rating", reply=None),
    "a readable reply called unreadable": judgment("rating", value=None, outcome="unreadable"),
    "a judgment given to another judge": judgment("rating", judge="rival"),
    "a judgment of unknown content": judgment("rating", shown=None),
    "a judgment of another view": judgment("rating", view="blank"),
    "a deleted judgment": rows("judgments", list.pop),
    "a judgment counted twice": rows("judgments", lambda found: found.__setitem__(0, found[1])),
}


def test_an_honest_release_passes_and_says_what_is_unchecked(release):
    reseal(release)
    result = run_cli("verify", release)
    assert result.code == 0, result.out
    assert "what the authors state in spec.json" in result.out
    assert len(venire.verify(release).unchecked) == 2


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forgery_is_caught(release, name):
    FORGERIES[name](release)
    reseal(release)
    problems = venire.verify(release).problems
    print(problems)
    assert problems


def test_the_authors_own_prose_is_not_checked(release):
    for name in ("README.md", "spec.json", "croissant.json"):
        rewrite_text(release / name, "Dishes from two cuisines.", "The finest dishes.")
    reseal(release)
    assert venire.verify(release).passed


def test_a_template_leaves_only_its_own_blocks_unchecked(author, tmp_path):
    study = author.copy(tmp_path / "study")
    (study.folder / "mine.md").write_text(TEMPLATE)
    release = study.edit(version="1.0.1", card={"template": "mine.md"}).release().path
    found = venire.verify(release)
    assert found.passed
    assert found.unchecked[-1].endswith(": citation")

    FORGERIES["another licence in the card's text"](release)
    reseal(release)
    assert "the card's summary does not follow" in venire.verify(release).problems[0]
    reseal(release, template=["summary", "citation"])
    assert "Licence: mit" in venire.verify(release).problems[0]


def test_a_claimed_template_hides_no_false_count(release):
    FORGERIES["a false rater count"](release)
    reseal(release, template=["protocol"])
    assert "| `us` | en | 50 |" in venire.verify(release).problems[0]


@pytest.mark.parametrize(
    "forge",
    [
        card("It holds 8 images", "It holds 80 images"),
        card_line("- Licence: ", "- Licence: mit\n"),
        card("task_categories:", "license: mit\ntask_categories:"),
        data("croissant", lambda croissant: croissant.update(license="mit")),
        judgment("rating", value=lambda value: value % 5 + 1),
    ],
    ids=["count", "licence", "YAML", "Croissant", "judgment"],
)
def test_a_release_of_0_1_0_is_held_to_all_but_its_wording(format_1, forge):
    release = format_1 / "releases" / "tiny-1.0.0"
    found = venire.verify(release)
    assert found.passed
    assert any("an earlier venire worded" in part for part in found.unchecked)
    forge(release)
    reseal(release)
    assert not venire.verify(release).passed


def cloned_on_windows(release):
    def git(*arguments):
        identity = ["-c", "user.name=a", "-c", "user.email=a@example.org"]
        subprocess.run(["git", *identity, *arguments], cwd=release, check=True, capture_output=True)

    git("init")
    git("add", ".")
    git("commit", "-m", "Release")
    git("clone", "-c", "core.autocrlf=true", ".", "../clone")
    return release.parent / "clone"


def test_git_keeps_the_line_ends_of_a_release(release):
    assert venire.verify(cloned_on_windows(release)).passed


def test_changed_line_ends_are_named_as_the_cause(release):
    (release / ".gitattributes").unlink()
    clone = cloned_on_windows(release)
    with pytest.raises(venire.CheckError, match=r"core\.autocrlf"):
        venire.verify(clone)
    shutil.copy(release / "manifest.json", clone)
    assert all("core.autocrlf" in problem for problem in venire.verify(clone).problems)


def test_a_git_lfs_pointer_is_named_as_the_cause(release):
    shard = min((release / "items").iterdir())
    shard.write_text("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n")
    assert "git lfs pull" in venire.verify(release).problems[0]
