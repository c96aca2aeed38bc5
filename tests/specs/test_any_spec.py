"""Whatever a spec holds, it loads or is refused with its place."""

import json
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tests.support.mutations import damaged, examples, mutated
from venire import InputError
from venire.specs import copy_template
from venire.specs.document import read_yaml
from venire.specs.loader import load_spec
from venire.specs.spec import Spec

TEMPLATES = Path(copy_template.__file__).with_name("templates")
CONCEPTS = (TEMPLATES / "cultural-pairs" / "concepts.csv").read_bytes()
SPECS = [read_yaml(path).data for path in sorted(TEMPLATES.glob("*/venire.yaml"))]
SCENES = read_yaml(TEMPLATES / "rehearsal" / "concepts.yaml").data
CHAT = {"model": "openai/m", "base_url": "http://localhost:8000/v1", "price": "1,2"}
EDIT = {"id": "a", "file": "a.jpg", "edit": "recolour", "box": [0, 0, 9, 9], "subject": "the cup"}
TABLE = [{"label": label, "value": 2.5} for label in "abc"]
HEAD = {"name": "a", "version": "1.0.0"}
SPECS += [
    HEAD | {"triplets": {"written": {"writer": CHAT, "hub": {"repo": "a/b", "revision": "v"}}}},
    HEAD | {"probes": {"photos": {"edits": [EDIT | {"value": "red", "injected": "blue"}]}}},
    HEAD | {"probes": {"scenes": [{"kind": "pie", "name": "a", "title": "A", "data": TABLE}]}},
    next(
        spec | {"pairs": spec["pairs"] | {"concepts": SCENES[::3]}}
        for spec in SPECS
        if spec.get("pairs", {}).get("concepts") == "concepts.yaml"
    ),
]


@pytest.fixture
def load(tmp_path):
    def load(data, concepts=CONCEPTS):
        (tmp_path / "concepts.csv").write_bytes(concepts)
        (tmp_path / "venire.yaml").write_text(yaml.safe_dump(data, sort_keys=False))
        try:
            return load_spec(tmp_path).spec
        except InputError as error:
            assert "venire.yaml" in str(error) or "concepts.csv" in str(error)  # noqa: PT017
            return None

    return load


@examples(50)
@given(mutated(*SPECS))
def test_any_value_gives_a_spec_that_a_release_can_hold_or_a_clear_error(load, data):
    if spec := load(data):
        public = json.dumps(spec.public(), allow_nan=False)
        assert Spec.model_validate_json(public).public() == json.loads(public)


@examples(25)
@given(damaged(b"".join(CONCEPTS.splitlines(keepends=True)[:3])))
def test_any_list_beside_it_gives_concepts_or_a_clear_error(load, concepts):
    spec = load(SPECS[0], concepts)
    assert spec is None or spec.pairs.concepts


TEXTS = st.text(st.characters(codec="utf-8"), max_size=8) | st.sampled_from(["007", "no", "1.10"])
PLAIN = st.recursive(
    TEXTS | st.integers() | st.booleans() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS.filter("<<".__ne__), inner),
    max_leaves=8,
)


@examples(50)
@given(PLAIN)
def test_plain_data_reads_back_as_it_was_written(tmp_path, data):
    twice = {"a": data, "b": data}  # written as an alias
    (tmp_path / "a.yaml").write_text(yaml.safe_dump(twice))
    assert read_yaml(tmp_path / "a.yaml").data == twice
