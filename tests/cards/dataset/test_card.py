import json
import os
import re
import shutil
from html import unescape

import mlcroissant
import pandas as pd
import pytest
from huggingface_hub import DatasetCard
from markdown_it import MarkdownIt
from mlcroissant._src.operation_graph.operations.download import extract_git_info

import venire
from tests.support.paths import ROOT
from tests.support.studies.image_files import QUESTION, FileStudy
from venire import InputError
from venire.cards.markdown import escape

pytestmark = pytest.mark.slow

EXAMPLE = ROOT / "cards" / "example"
HOSTILE = "=1+1 <script>alert(1)</script> | [a](b) *c* `d` $5 & 'e': \"f\" # 中文"
RAI = [
    "dataLimitations",
    "dataBiases",
    "personalSensitiveInformation",
    "dataUseCases",
    "dataSocialImpact",
    "hasSyntheticData",
]


def as_html(markdown):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown)


def shown(html):
    return unescape(re.sub("<[^>]*>", "", html))


@pytest.fixture(scope="module")
def rehearsal(tmp_path_factory):
    benchmark = venire.init("rehearsal", tmp_path_factory.mktemp("rehearsal"))
    benchmark.build()
    benchmark.annotate.simulate()
    return benchmark.release().path


def test_the_example_is_the_demos_card(rehearsal):
    """To renew it, run this test with VENIRE_RENEW=1."""
    card = (rehearsal / "README.md").read_text("utf-8")
    if os.environ.get("VENIRE_RENEW"):
        shutil.rmtree(EXAMPLE, ignore_errors=True)
        shutil.copytree(rehearsal / "examples", EXAMPLE / "examples")
        (EXAMPLE / "README.md").write_text(card, "utf-8")
    example = (EXAMPLE / "README.md").read_text("utf-8")
    # An image is named by its hash, which the version of the PNG encoder can change.
    images = re.compile(r"examples/\w+\.jpg")
    assert images.sub("", example) == images.sub("", card)
    assert all((EXAMPLE / path).is_file() for path in images.findall(example))


def test_the_cards_code_runs_and_its_metadata_parses(rehearsal, hub, monkeypatch):
    card = DatasetCard.load(rehearsal / "README.md")
    assert [config["config_name"] for config in card.data["configs"]] == [
        "items",
        "ratings",
        "measures",
    ]
    monkeypatch.chdir(rehearsal)
    names = {}
    exec(re.search(r"```python\n(.*?)```", card.text, re.DOTALL)[1], names)
    assert (len(names["items"]), len(names["ratings"])) == (60, 1200)


def test_croissant_passes_mlcroissant_and_gives_the_rows(rehearsal):
    dataset = mlcroissant.Dataset(rehearsal / "croissant.json")
    assert not dataset.metadata.issues.errors
    rows = list(dataset.records("items"))
    assert (len(rows), rows[0]["items/image"].size) == (60, (512, 512))
    metadata = json.loads((rehearsal / "croissant.json").read_text("utf-8"))
    assert all(metadata[f"rai:{key}"] for key in RAI)
    assert metadata["prov:wasDerivedFrom"]
    assert metadata["prov:wasGeneratedBy"]


@pytest.mark.parametrize(
    "text",
    [
        HOSTILE,
        "# a",
        "- a",
        "1. a",
        "---",
        "> a",
        "![a](b)",
        "[1, 2](b)",
        "[1, 2]: b",
        "_a_ ~~b~~",
        "&amp;",
        "a\\",
    ],
)
def test_escaped_text_renders_as_itself(text):
    html = as_html(escape(text))
    assert re.findall("<[^>]*>", html) == ["<p>", "</p>"]
    assert shown(html).strip() == text


def test_users_text_stays_text_in_the_card_its_yaml_the_report_and_csv(tmp_path, page):
    files = [
        {
            "file": f"g0{n}_{variant}.png",
            "group": f"{HOSTILE}{n}",
            "variant": variant,
            "category": f"{HOSTILE}{n % 2}",
        }
        for n in range(3)
        for variant in ("us", "cn")
    ]
    study = FileStudy(
        tmp_path,
        groups=3,
        images={"folder": "images", "items": files, "credit": HOSTILE},
        questions={"liking": QUESTION | {"text": HOSTILE, "labels": {"en": {"1": HOSTILE}}}},
        license=HOSTILE,
        card={
            "title": HOSTILE,
            "description": f"{HOSTILE}\n\n---\n# b",
            "authors": [HOSTILE],
            "citation": "```\n<b>",
        },
        gates=[{"check": "documentation"}],
        waivers=[{"gate": "documentation", "reason": HOSTILE}],
    )
    study.ids = [f"{file['group']}-{file['variant']}" for file in files]
    released = study.rated().edit(exclude={"raters": {"person0@us.example.org": HOSTILE}}).release()
    assert venire.verify(released.path).passed

    card = DatasetCard.load(released.path / "README.md")
    assert card.data["pretty_name"] == HOSTILE
    assert card.data["license"] == "other"
    for html in (as_html(card.text), as_html(released.validation.summary.read_text("utf-8"))):
        assert not re.search("<(script|b|a|em)[ >]", html)
        assert HOSTILE in shown(html)
    assert as_html(card.text).count("<h1>") == 1
    for name in ("report.html", "review.html"):
        page.goto((tmp_path / "reports" / name).as_uri())
        assert HOSTILE in page.inner_text("body")
        assert page.locator("script").count() == (tmp_path / "reports" / name).read_text(
            "utf-8"
        ).count("</script>\n")
    for name in ("items.csv", "versions.csv"):
        assert pd.read_csv(tmp_path / "reports" / name)["item_id"].str.startswith("'=").all()


def test_what_the_spec_does_not_say_is_not_invented(study):
    path = study.rated().release().path
    assert "**Biases.** Not stated by the authors." in (path / "README.md").read_text("utf-8")
    assert "rai:dataBiases" not in json.loads((path / "croissant.json").read_text("utf-8"))
    assert not mlcroissant.Dataset(path / "croissant.json").metadata.issues.errors


def test_croissant_for_sending_on_alone_leads_to_the_hub(study):
    card = {"repo": "lab/tiny", "published": "2027-01-31"}
    path = study.rated().edit(card=card).release().path
    for name in ("croissant.json", "croissant-hub.json"):
        metadata = mlcroissant.Dataset(path / name).metadata
        assert not re.search("datePublished|/url", str(metadata.issues.warnings))
    (repo,) = metadata.file_objects
    assert extract_git_info(repo.content_url) == (metadata.url, "refs/tags/1.0.0")
    assert all(one.contained_in == ["repo"] for one in metadata.file_sets)
    assert venire.verify(path).passed


def test_a_template_can_change_anything_but_the_statistics(study):
    template = study.rated().edit(card={"template": "own.md"}).folder / "own.md"
    template.write_text(
        '{% extends "card.md" %}{% block citation %}Cite {{ spec.name }}!{% endblock %}'
    )
    card = (study.release().path / "README.md").read_text("utf-8")
    assert card.endswith("Cite tiny!\n")
    assert "## Loading" in card

    template.write_text("Trust us.")
    path = study.edit(version="1.0.1").release().path
    assert "| `coverage/us` | pass |" in (path / "README.md").read_text("utf-8")
    assert venire.verify(path).passed

    for broken in ("{{ spec.__class__.__mro__ }}", "{{ study.items }}", "{{ 'v' + 1 }}"):
        template.write_text(broken)
        with pytest.raises(InputError, match="template cannot be used"):
            study.edit(version="1.0.2").release()
