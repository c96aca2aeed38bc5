"""The manual is true: its tutorial runs, and its links lead somewhere."""

import json
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

from tests.support.cli import run_cli
from tests.support.manual import PAGES, blocks
from tests.support.paths import ROOT
from venire.specs.copy_template import copy_template, template_names

each_page = pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)


def reference():
    return runpy.run_path(str(ROOT / "docs" / "write_spec_reference.py"))["pages"]()


@pytest.mark.slow
def test_the_tutorial_runs(public_data, tmp_path, monkeypatch, capsys, hub):
    for name in ("BASS_images.zip", "BASS_data.csv"):
        shutil.copyfile(public_data("bass") / name, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    spec, tutorial = {}, ROOT / "docs" / "tutorial.md"
    for language, code in blocks(tutorial):
        if language == "yaml":
            spec |= yaml.safe_load(code)
            Path("venire.yaml").write_text(yaml.safe_dump(spec, sort_keys=False))
        elif language == "python":
            exec(code, {})
        for line in code.splitlines() if language == "sh" else ():
            program, *arguments = shlex.split(line, comments=True)
            if program == "python":
                subprocess.run([sys.executable, *arguments], check=True)
            else:
                assert run_cli(*arguments).code == line.endswith("# exits 1"), line
    assert capsys.readouterr().out.endswith("True\n")

    for name, found in run_cli("validate", ".", "--json").json["questions"].items():
        (two,) = found["between"]
        cells = [
            *(
                " / ".join(f"{pool[key]['value']:.3f}" for pool in found["pools"].values())
                for key in ("alpha", "consensus")
            ),
            *(f"{two[key]['value']:.3f}" for key in ("r", "r_corrected", "shift")),
            two["order"],
            two["level"],
        ]
        assert f"| {name} | {' | '.join(cells)} |" in tutorial.read_text("utf-8")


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
