"""The public surface as plain data, and how a later one may differ from it.

To record a release: `python -m tests.compatibility.surface NEW.json`.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import typer
from pydantic import TypeAdapter

from tests.compatibility.output_surface import OutputSurface
from tests.compatibility.python_surface import PythonSurface
from tests.support.cli import run_cli

SCHEMA = Path(__file__).parents[2] / "docs" / "spec.schema.json"


def command_line():
    """Each command's arguments, by position, and its flags."""
    with mock.patch.object(typer.Typer, "__call__", autospec=True, side_effect=SystemExit) as call:
        run_cli("--help")
    return dict(_commands("venire", typer.main.get_command(call.call_args.args[0])))


def _commands(path, command):
    found, position = {}, 0
    for parameter in command.params:
        names = [*parameter.opts, *parameter.secondary_opts]
        if parameter.param_type_name == "argument":
            position += 1
            names = [f"argument {position}"]
        values = 0 if getattr(parameter, "is_flag", False) else parameter.nargs
        facts = ["required" if parameter.required else f"default {parameter.default!r}"]
        facts.append(
            {0: "no value", 1: "1 value", -1: "many values"}.get(values, f"{values} values")
        )
        facts += ["repeats"] * parameter.multiple
        found |= dict.fromkeys(names, ", ".join(facts))
    yield path, found
    for name, inner in getattr(command, "commands", {}).items():
        yield from _commands(f"{path} {name}", inner)


def spec_surface():
    """Keys, written as keyword parameters, and choices. test_docs.py keeps the schema current."""
    from venire.specs.scenes import Scene

    schema, keys, choices = json.loads(SCHEMA.read_bytes()), {}, {}

    def walk(path, node):
        if not isinstance(node, dict):
            return
        if "$ref" in node:
            walk(path, schema["$defs"][node["$ref"].rpartition("/")[2]])
        for member in (*node.get("anyOf", ()), *node.get("oneOf", ()), *node.get("allOf", ())):
            walk(path, member)
        if values := node.get("enum"):
            choices[path] = sorted({*choices.get(path, ()), *map(str, values)})
        properties = node.get("properties", {})
        if kind := (properties.get("kind") or properties.get("check", {})).get("const"):
            path += f"<{kind}>"
        for key, inner in properties.items():
            # A section's default lists its keys, which may grow. Each has its own entry.
            default = inner.get("default", {})
            default = "..." if isinstance(default, dict) else json.dumps(default)
            entry = key if key in node.get("required", ()) else f"{key}={default}"
            keys[path] = ["*", *sorted({*keys.get(path, ["*"])[1:], entry})]
            walk(f"{path}.{key}", inner)
        walk(path + "[]", node.get("items"))
        for inner in (
            node.get("additionalProperties"),
            *node.get("patternProperties", {}).values(),
        ):
            walk(path + "{}", inner)

    walk("spec", schema)
    # The spec's schema leaves a concept's scene open.
    schema = TypeAdapter(Scene).json_schema()
    walk("spec.pairs.concepts[].scene", schema)
    return {"spec keys": keys, "spec choices": choices}


def declared_surface():
    python = PythonSurface()
    return {
        "attributes": python.attributes,
        "signatures": python.signatures,
        "options": python.options,
        "exception bases": python.exceptions,
        "commands": command_line(),
        **spec_surface(),
    }


def written_surface(outputs):
    return {"json keys": outputs.json_keys, "columns": outputs.columns}


def breaking_changes(section, old, new):
    """One line for each thing in `old` that `new` lacks or has changed."""
    compare = {"signatures": _parameters, "spec keys": _parameters, "commands": _flags}
    return [
        f"{path}: {change}"
        for path, entry in old.items()
        for change in (
            compare.get(section, _names)(entry, new[path]) if path in new else ["is gone"]
        )
    ]


def _names(old, new):
    return [f"'{name}' is gone" for name in old if name not in new]


def _flags(old, new):
    for name, facts in old.items():
        if name not in new:
            yield f"'{name}' is gone"
        elif new[name] != facts:
            yield f"'{name}' was ({facts}) and is ({new[name]})"
    for name, facts in new.items():
        if name not in old and facts.startswith("required"):
            yield f"'{name}' is new and required"


def _parameters(old, new):
    old, new = _parsed(old), _parsed(new)
    for name, (position, default) in old.items():
        if name not in new:
            yield f"'{name}' is gone"
            continue
        if position is not None and new[name][0] != position:
            yield f"'{name}' is no longer at position {position}"
        if default and new[name][1] != default:
            yield f"'{name}' had the default {default} and has {new[name][1] or 'none'}"
    for name, (_, default) in new.items():
        if name not in old and not default:
            yield f"'{name}' is new and required"


def _parsed(parameters):
    """By name, the position (None after `*`) and the default ("" if required)."""
    star = [*parameters, "*"].index("*")
    return {
        name: (position if position < star else None, default)
        for position, (name, _, default) in enumerate(one.partition("=") for one in parameters)
        if name != "*"
    }


def _formatted(surface):
    """One path on each line, so that the file can be searched and compared."""

    def line(path, entry):
        if isinstance(entry, dict):
            return f"  {json.dumps(path)}: " + json.dumps(entry, indent=1).replace("\n", "\n  ")
        return f"  {json.dumps(path)}: {json.dumps(entry, ensure_ascii=False)}"

    sections = (
        f' "{name}": {{\n' + ",\n".join(line(*row) for row in sorted(section.items())) + "\n }"
        for name, section in surface.items()
    )
    return "{\n" + ",\n".join(sections) + "\n}\n"


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        surface = declared_surface() | written_surface(OutputSurface(Path(scratch)))
    with Path(sys.argv[1]).open("x", encoding="utf-8") as file:
        file.write(_formatted(surface))
