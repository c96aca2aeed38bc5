"""The manual is true: its links lead somewhere, and its generated pages are current."""

import json
import re
import runpy

import jsonschema
import pytest
import yaml

from tests.support.manual import PAGES, blocks
from tests.support.paths import ROOT
from venire.specs.copy_template import copy_template, template_names
from venire.specs.spec import Spec

each_page = pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)


def reference():
    return runpy.run_path(str(ROOT / "docs" / "write_spec_reference.py"))["pages"]()


@each_page
def test_every_link_leads_somewhere(path):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", path.read_text("utf-8"), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        page = path.parent / (target or path.name)
        assert page.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [path.name for path in PAGES[1:] if f"(docs/{path.name})" not in readme] == []


def test_the_spec_reference_is_current():
    """To renew it: python docs/write_spec_reference.py"""
    for name, text in reference().items():
        assert (ROOT / "docs" / name).read_text("utf-8") == text


def test_the_spec_references_example_is_a_spec():
    _, example = blocks(ROOT / "docs" / "spec.md")[0]
    assert Spec.model_validate(yaml.safe_load(example)).questions


def test_the_api_reference_is_current():
    """To renew it: python docs/write_api_reference.py"""
    page = runpy.run_path(str(ROOT / "docs" / "write_api_reference.py"))["page"]()
    assert (ROOT / "docs" / "api.md").read_text("utf-8") == page


@pytest.mark.parametrize("template", template_names())
def test_the_json_schema_accepts_every_template(template, tmp_path):
    spec = yaml.safe_load(copy_template(template, tmp_path).read_text("utf-8"))
    schema = json.loads((ROOT / "docs" / "spec.schema.json").read_text("utf-8"))
    jsonschema.validate(json.loads(json.dumps(spec)), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(spec | {"pols": {}}, schema)
