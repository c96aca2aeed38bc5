"""Write spec.md and spec.schema.json from the spec's models. A test keeps them current."""

import json
import re
from pathlib import Path

from venire.specs.spec import Spec

HEAD = """\
# Spec reference

Every key of a spec, generated from its models. [building.md](building.md) explains how they work
together. For completion in an editor with the YAML language server, start a spec with:

    # yaml-language-server: $schema=<path to venire>/docs/spec.schema.json
"""
WORDS = {
    "string": "text",
    "integer": "whole number",
    "boolean": "true or false",
    "object": "mapping",
}


def schema():
    found = Spec.model_json_schema()
    for model in (found, *found["$defs"].values()):
        for field in model.get("properties", {}).values():
            field.pop("title", None)
    return found


def for_editors(node):
    """Widened to what the loader takes for a list: one entry alone, or a file's name."""
    if isinstance(node, list):
        return [for_editors(entry) for entry in node]
    if not isinstance(node, dict):
        return node
    node = {key: for_editors(value) for key, value in node.items()}
    if node.get("type") == "array" and isinstance(node.get("items"), dict):
        notes = {key: node.pop(key) for key in ("description", "default") if key in node}
        return {"anyOf": [node, node["items"], {"type": "string"}], **notes}
    return node


def kind_of(node):
    if "$ref" in node:
        name = node["$ref"].rpartition("/")[2]
        return f"[{name}](#{name.lower()})"
    if options := node.get("anyOf") or node.get("oneOf"):
        return " or ".join(
            dict.fromkeys(kind_of(one) for one in options if one.get("type") != "null")
        )
    if "enum" in node or "const" in node:
        return ", ".join(f"`{value}`" for value in node.get("enum") or [node["const"]])
    if "prefixItems" in node:
        return f"[{', '.join(map(kind_of, node['prefixItems']))}]"
    if node.get("type") == "array":
        return f"list of {kind_of(node['items'])}"
    if isinstance(values := node.get("additionalProperties"), dict):
        return f"mapping to {kind_of(values)}"
    return WORDS.get(node.get("type"), node.get("type", "any"))


def section(name, model):
    lines = [f"## {name}", "", " ".join(model.get("description", "").split()), ""]
    lines += ["| Key | Takes | Default | Meaning |", "|---|---|---|---|"]
    for key, field in model["properties"].items():
        default = field.get("default")
        plain = default not in (None, [], {}) and "$ref" not in field
        shown = f"`{json.dumps(default, ensure_ascii=False)}`" if plain else ""
        shown = "required" if key in model.get("required", ()) else shown
        meaning = " ".join(field.get("description", "").split()).replace("|", "\\|")
        lines.append(f"| `{key}` | {kind_of(field)} | {shown} | {meaning} |")
    return "\n".join(lines) + "\n"


def in_reading_order(found):
    """Each model after the first that uses it."""
    models = {"Spec": found}

    def visit(model):
        for name in re.findall(r'"#/\$defs/(\w+)"', json.dumps(model["properties"])):
            if name not in models:
                models[name] = found["$defs"][name]
                visit(models[name])

    visit(found)
    return models


def pages():
    found = schema()
    sections = [section(name, model) for name, model in in_reading_order(found).items()]
    return {
        "spec.md": "\n".join([HEAD, *sections]),
        "spec.schema.json": json.dumps(for_editors(found), ensure_ascii=False, indent=1) + "\n",
    }


if __name__ == "__main__":
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text, "utf-8")
