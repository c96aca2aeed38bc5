"""Registering a gate cannot make existing releases fail."""

import pytest

from venire.validation.gates import registry
from venire.validation.gates.gate_result import Gate, decided


def test_a_gate_cannot_join_a_released_method_version(monkeypatch):
    before = [*registry._GENERAL_GATES]
    monkeypatch.setattr(registry, "_GENERAL_GATES", [*before])
    gate = Gate(lambda study: [decided("size", True, "Large enough.", "")], since=1)
    with pytest.raises(ValueError, match="no existing release would verify"):
        registry.register_gate(gate)
    assert before == registry._GENERAL_GATES
