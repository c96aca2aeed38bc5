"""Puts a rater's pseudonym where the spec names them, and changes no other character."""

import json
from collections.abc import Collection, Iterator

import yaml

from venire.workspace.pseudonyms import normalize_rater_id


def with_pseudonym(text: str, pool: str, ids: Collection[str], pseudonym: str) -> str:
    if text.startswith("\ufeff"):  # which the parser does not count
        return text[0] + with_pseudonym(text[1:], pool, ids, pseudonym)
    root = yaml.compose(text, yaml.CSafeLoader)
    named = [
        *(node for members in _at(root, "pools", pool, "members") for node in members.value),
        *(
            key
            for kind in ("raters", "withdrawn")
            for one in _at(root, "exclude", kind)
            for key, _ in one.value
        ),
    ]
    changes = {
        node: json.dumps(pseudonym, ensure_ascii=False) for node in named if _is_one_of(node, ids)
    }
    for number, (old, new) in enumerate(
        pair for one in _at(root, "pools", pool, "renamed") for pair in one.value
    ):
        # Keys must differ, and so an old id cannot become the pseudonym too.
        changes |= {old: f"erased-{number}"} if _is_one_of(old, ids) else {}
        changes |= {new: "null"} if _is_one_of(new, ids) else {}
    for node in sorted(changes, key=lambda one: -one.start_mark.index):
        text = text[: node.start_mark.index] + changes[node] + text[node.end_mark.index :]
    return text


def _at(node: yaml.Node | None, *keys: str) -> Iterator[yaml.Node]:
    if not keys:
        yield from [node] if isinstance(node, yaml.CollectionNode) else ()
    elif isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            yield from _at(value, *keys[1:]) if key.value == keys[0] else ()


def _is_one_of(node: yaml.Node, ids: Collection[str]) -> bool:
    return isinstance(node, yaml.ScalarNode) and normalize_rater_id(node.value.strip()) in ids
