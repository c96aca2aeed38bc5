"""Rules on names and docstrings that hold across the whole source."""

import ast
import inspect
from collections import Counter
from pathlib import Path

import pytest

import venire
from venire.api.annotate import AnnotationAPI

PACKAGE = Path(venire.__file__).parent
SOURCE = [
    path for top in PACKAGE.iterdir() for path in (top, *top.rglob("*.py")) if path.suffix == ".py"
]
FUNCTIONS = [
    function
    for owner in (venire, venire.Benchmark, AnnotationAPI)
    for name, function in inspect.getmembers(owner, inspect.isfunction)
    if not name.startswith("_")
]


def test_no_two_classes_share_a_name():
    nodes = (node for path in SOURCE for node in ast.walk(ast.parse(path.read_bytes())))
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert {"Study", "Spec"} <= names.keys()
    assert [name for name, count in names.items() if count > 1] == []


def test_no_subpackage_hides_a_public_function():
    assert not {path.stem for path in PACKAGE.iterdir()} & set(venire.__all__)


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__qualname__)
def test_a_public_function_documents_its_arguments_result_and_errors(function):
    text = inspect.getdoc(function)
    arguments = inspect.signature(function).parameters.keys() - {"self"}
    assert [name for name in arguments if f"{name}:" not in text] == []
    assert "Returns:" in text
    assert "Raises:" in text
