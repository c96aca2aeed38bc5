import json
import textwrap

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from venire import InputError
from venire.specs.loader import load_spec
from venire.specs.spec import Spec

SPEC = """\
name: festive-meals
version: 1.0.0
license: cc-by-4.0
pairs:
  generator: {model: gemini/gemini-3-pro-image, match: edit, attempts: 3, budget_usd: 120}
  variants: [us, cn]
  composition: {aspect: "1:1", lighting: soft daylight, camera: from above}
  concepts:
    - id: holiday-dinner
      category: food
      subject: {us: a roast turkey dinner, cn: a whole steamed fish dinner}
      prompt: {en: How fitting is this?, zh: 合适吗？}
pools:
  us: {language: en, raters: 5}
  cn: {language: zh, raters: 5}
questions:
  evaluation: {scale: [1, 5], text: from-item}
gates:
  - {check: reliability, question: evaluation, statistic: alpha, min: 0.667}
  - {check: divergence, question: evaluation, max_r: 0.8}
"""
CONCEPTS = SPEC[SPEC.index("  concepts:") : SPEC.index("pools:")]


def load(folder, text):
    (folder / "venire.yaml").write_text(text, "utf-8")
    return load_spec(folder).spec


def refusal(folder, text):
    with pytest.raises(InputError) as raised:
        load(folder, text)
    return raised.value


@pytest.mark.parametrize(
    ("old", "new", "line", "what", "fix"),
    [
        ("pools:", "pols:", 13, "Unknown key 'pols'", "'pools'"),
        ("attempts", "atempts", 5, "Unknown key 'atempts'", "'attempts'"),
        ("category:", "catagory:", 10, "Unknown key", "'category'"),
        ("max_r", "maxr", 20, "Unknown key", "'max_r'"),
        ("check: divergence", "check: divergance", 20, "Unknown check", "'divergence'"),
        ("check: divergence, ", "", 20, "'check' is missing", "check:"),
        ("statistic: alpha", "statistic: alfa", 19, "cannot be 'alfa'", "'alpha'"),
        ("evaluation, max", "evalution, max", 20, "Unknown question", "'evaluation'"),
        ("max_r: 0.8", "between: [us, jp]", 20, "Unknown pool 'jp'", "us, cn"),
        ("zh, raters: 5", "zh, raters: five", 15, "cannot be 'five'", "whole number"),
        ("min: 0.667", "min: 66.7", 19, "cannot be 66.7", "less than or equal to 1"),
        ("min: 0.667", "min: .nan", 19, "cannot be", "number"),
        ("[1, 5]", "[5, 1]", 17, "low to high", "[1, 5]"),
        ("[1, 5]", "[1]", 17, "'scale'", "more entries"),
        ("scale: [1, 5], ", "", 17, "`scale` or `choices`", "scale: [1, 5]"),
        ("text: from-item", "text: {en: Good?}", 17, "no text in 'zh'", "zh:"),
        (", cn: a whole", ", jp: a whole", 11, "Unknown variant 'jp'", "us, cn"),
        ("version: 1.0.0", "version: 1.0", 2, "not a version", "1.0.0"),
        ("version: 1.0.0\n", "", 1, "'version' is missing", "version:"),
        ("name: festive-meals", "name: ../meals", 1, "cannot be a name", "letter"),
        ("  cn: {language: zh", "  us: {language: zh", 15, "'us' stands twice", "Remove"),
        ("variants: [us, cn]", "variants: [us, cn", 7, "not valid YAML", "bracket"),
        ("license: cc-by-4.0", "license: !!python/name:os.getcwd", 3, "not allowed", "plain data"),
        ("license: cc-by-4.0", "rounds: [main, simulated]", 3, "never count beside", "either"),
        ("license: cc-by-4.0", "splits: {test: 0.5}", 3, "add up to 1", "splits:"),
        ("license: cc-by-4.0", "splits: {held-out: 1}", 3, "cannot open a split", "'_'"),
        ("license: cc-by-4.0", "api_key: abc", 3, "Unknown key 'api_key'", "Use one of"),
    ],
)
def test_a_wrong_spec_gets_its_file_line_and_fix(tmp_path, old, new, line, what, fix):
    assert old in SPEC
    error = refusal(tmp_path, SPEC.replace(old, new))
    assert what in error.what
    assert error.where in (
        f"{tmp_path / 'venire.yaml'}, line {line}",
        str(tmp_path / "venire.yaml") * (line == 1),
    )
    assert fix in error.fix


def test_several_mistakes_are_listed_together(tmp_path):
    error = refusal(tmp_path, SPEC.replace("raters: 5", "raters: many"))
    assert "line 14" in str(error)
    assert "line 15" in str(error)


@pytest.mark.parametrize("name", ["007", "1e3", "1.10", "no", "12", "1_000", "0x1F"])
def test_ids_stay_as_written(tmp_path, name):
    spec = load(tmp_path, SPEC.replace("holiday-dinner", name))
    assert spec.pairs.concepts[0].id == name


def test_concepts_may_be_a_csv_file_whose_rows_are_named_in_errors(tmp_path):
    header = "id,category,subject.us,subject.cn,prompt.en,prompt.zh\n"
    row = "holiday-dinner,food,a roast turkey dinner,a whole steamed fish dinner,"
    row += "How fitting is this?,合适吗？\n"
    text = SPEC.replace(CONCEPTS, "  concepts: concepts.csv\n")
    (tmp_path / "concepts.csv").write_text(header + row, "utf-8")
    assert load(tmp_path, text) == load(tmp_path, SPEC)

    (tmp_path / "concepts.csv").write_text(header + row + "tea,food,tea,,a,b\n", "utf-8")
    error = refusal(tmp_path, text)
    assert "no subject for 'cn'" in error.what
    assert error.where.endswith("concepts.csv, row 3")


def test_a_wrong_scene_parameter_is_found_in_the_variant_that_sets_it(tmp_path):
    concept = """\
          concepts:
            - id: shares
              scene: {kind: price-chart, title: Acme, prices: [1, 2, 3, 4]}
              differs:
                us: {rise: green}
                cn: {rise: rde}
    """
    scenes = textwrap.indent(textwrap.dedent(concept), "  ")
    text = SPEC.replace(CONCEPTS, scenes).replace(
        SPEC.splitlines()[4], "  generator: {model: scenes}"
    )
    error = refusal(tmp_path, text)
    assert error.where.endswith("line 13")
    assert "'red'" in error.fix


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("  variants", "\tvariants", "Line 6 is indented with a tab"),
        ("name: f", "```yaml\nname: f", "Line 1 is a Markdown fence"),
        ("name: f", "name:\xa0f", "Line 1 holds a no-break"),
        ("license: ", "license：", "Line 3 holds a full-width colon"),
        (CONCEPTS, f"  concepts: {'x' * 300}\n", "relative to the spec"),
    ],
)
def test_a_cause_that_is_hard_to_see_is_named(tmp_path, old, new, cause):
    assert cause in refusal(tmp_path, SPEC.replace(old, new)).fix


def test_aliases_work_but_cannot_explode(tmp_path):
    shared = SPEC.replace("us: {language: en,", "us: &pool {language: en,")
    spec = load(tmp_path, shared.replace("{language: zh, raters: 5}", "{<<: *pool, language: zh}"))
    assert (spec.pools["cn"].language, spec.pools["cn"].raters) == ("zh", 5)

    levels = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(12)]
    assert "too large" in refusal(tmp_path, "\n".join(["a0: &a0 [x]", *levels])).what
    assert "levels of nesting" in refusal(tmp_path, "a: " + "[" * 500 + "]" * 500).what


def test_the_public_spec_loads_again_and_holds_no_person_or_path(tmp_path):
    text = (
        SPEC.replace("en, raters: 5", "en, members: [ann@example.org]")
        + "images: {folder: /secret}"
    )
    public = json.dumps(load(tmp_path, text).public())
    assert "ann@" not in public
    assert "secret" not in public
    assert Spec.model_validate_json(public).gates == load(tmp_path, text).gates


def test_a_missing_spec_says_how_to_start_one(tmp_path):
    with pytest.raises(InputError, match="venire init"):
        load_spec(tmp_path / "nowhere")


@settings(
    max_examples=150, deadline=None, suppress_health_check=list(HealthCheck), derandomize=True
)
@given(
    st.integers(0, len(SPEC)), st.integers(0, 12), st.text("{}[]:,-*&!'\"\n 1aé~#?|", max_size=6)
)
def test_any_edit_gives_a_spec_or_a_clear_error(tmp_path, start, length, inserted):
    try:
        assert load(tmp_path, SPEC[:start] + inserted + SPEC[start + length :]).name
    except InputError as error:
        assert "venire.yaml" in str(error)  # noqa: PT017
