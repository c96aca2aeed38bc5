"""The two templates of a cross-cultural study."""

import re
from collections import Counter

import pytest

from venire._util.errors import InputError
from venire.api.benchmark import Benchmark
from venire.specs.copy_template import copy_template
from venire.specs.loader import load_spec
from venire.validation.gates.documentation import documentation

TEMPLATES = ["cultural-pairs", "local-diffusion"]


def spec_of(template, folder):
    return load_spec(copy_template(template, folder / template)).spec


def test_both_templates_are_one_study(tmp_path):
    apart = {"name": True, "pairs": {"generator"}}
    gemini, local = (spec_of(name, tmp_path).model_dump(exclude=apart) for name in TEMPLATES)
    assert gemini == local


def test_a_shared_file_overwrites_nothing_either(tmp_path):
    (tmp_path / "concepts.csv").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        copy_template("local-diffusion", tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_concepts_serve_every_method_and_name_no_culture_in_a_prompt(tmp_path):
    pairs = spec_of("cultural-pairs", tmp_path).pairs
    categories = Counter(concept.category for concept in pairs.concepts)
    assert categories.keys() == {"food", "fashion", "architecture"}
    assert min(categories.values()) >= 10
    assert "model" in pairs.written_by
    for concept in pairs.concepts:
        assert concept.subject.keys() == {"us", "cn", "neutral"}
        assert len(set(concept.subject.values())) == 3
        assert re.fullmatch(r"How .+\?", concept.prompt["en"])
        assert re.fullmatch(r"[^A-Za-z]*多[^A-Za-z]+？", concept.prompt["zh"])
        assert not re.search("Chin|Americ|West|中国|美国|中式|西式", str(concept.prompt))


def test_every_scale_point_has_a_label_in_both_languages(tmp_path):
    spec = spec_of("cultural-pairs", tmp_path)
    assert list(spec.questions) == ["evaluation", "placement", "subjectivity", "understanding"]
    for language in ("en", "zh"):
        assert spec.annotation.instructions[language]
        assert [len(one.labels_in(language)) for one in spec.questions.values()] == [5] * 4


def test_the_budget_covers_the_worst_case(tmp_path):
    cost = Benchmark(copy_template("cultural-pairs", tmp_path)).plan().cost
    assert 0 < cost.usd < cost.usd_at_worst <= cost.budget_usd


@pytest.mark.parametrize("template", TEMPLATES)
def test_the_commented_keys_are_valid_and_all_that_the_card_lacks(tmp_path, template):
    path = copy_template(template, tmp_path)
    assert documentation(load_spec(path).spec).blocks
    path.write_text(re.sub(r"(?m)^( *)# (?= *[a-z_]+:)", r"\1", path.read_text("utf-8")), "utf-8")
    spec = load_spec(path).spec
    assert spec.images[0].twins
    assert not documentation(spec).blocks
