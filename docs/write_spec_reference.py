"""Write spec.md and spec.schema.json from the spec's models. A test keeps them current."""

import json
import re
from pathlib import Path

from venire.specs.spec import Spec

HEAD = """\
# Spec reference

A spec is the YAML file that describes a study: what is rated, by whom, and which claims must hold
for a release. Use this page to look up any of its keys. [Building](building.md) explains how they
work together, and `venire init` writes a complete spec to start from.

In this spec, two pools of five raters score a folder of images:

```yaml
name: my-benchmark
version: 1.0.0
images: {folder: images}
pools:
  experts: {raters: 5}
  novices: {raters: 5}
questions:
  appeal: {scale: [1, 5], text: "How appealing is this image?"}
gates:
  - {check: reliability, question: appeal, min: 0.667}   # each pool's raters agree with each other
  - {check: divergence, question: appeal}                # the two pools rank the images differently
```

Each section below describes one block of keys, starting with the [top level](#spec), and says where
in a spec that block goes. A key is optional unless it is marked as required. "By language" means a
mapping such as `{en: Hello, zh: 你好}`. The [glossary](glossary.md) defines venire's terms.

For completion in an editor that has the YAML language server, start your spec with this line:

    # yaml-language-server: $schema=<path to venire>/docs/spec.schema.json

This page and that schema are generated from the spec's Pydantic models.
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


def section(name, model, places):
    lines = [f"## {name}", "", " ".join(model.get("description", "").split()), ""]
    if places:
        lines += [f"Goes under: {', '.join(f'`{place}`' for place in places)}.", ""]
    lines += ["| Key | Type | Default | Meaning |", "|---|---|---|---|"]
    for key, field in model["properties"].items():
        default = field.get("default")
        plain = default not in (None, [], {}) and "$ref" not in field
        shown = f"`{json.dumps(default, ensure_ascii=False)}`" if plain else ""
        shown = "required" if key in model.get("required", ()) else shown
        unstated = "Selects this gate." if key == "check" else ""
        meaning = " ".join(field.get("description", unstated).split()).replace("|", "\\|")
        lines.append(f"| `{key}` | {kind_of(field)} | {shown} | {meaning} |")
    return "\n".join(lines) + "\n"


def places_of(found):
    """The dotted keys under which each model goes. A model follows the first that uses it."""
    places = {}

    def visit(model, path):
        for key, field in model["properties"].items():
            for name in dict.fromkeys(re.findall(r'"#/\$defs/(\w+)"', json.dumps(field))):
                place = f"{path}{key}.<name>" if "additionalProperties" in field else path + key
                places.setdefault(name, []).append(place)
                visit(found["$defs"][name], f"{place}.")

    visit(found, "")
    return places


def pages():
    found = schema()
    sections = [section("Spec", found, [])]
    sections += [section(name, found["$defs"][name], at) for name, at in places_of(found).items()]
    return {
        "spec.md": "\n".join([HEAD, *sections]),
        "spec.schema.json": json.dumps(for_editors(found), ensure_ascii=False, indent=1) + "\n",
    }


if __name__ == "__main__":
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text, "utf-8")
