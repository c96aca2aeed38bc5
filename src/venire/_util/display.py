"""A result as a notebook shows it: a short text, or HTML with its tables."""

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from html import escape
from pathlib import Path
from typing import Any, TypeVar

Result = TypeVar("Result", bound=type)
Rows = list[dict[str, str]]

_MOST_ROWS, _MOST_CHARACTERS = 60, 80


def displayed(result: Result) -> Result:
    """Give a dataclass both forms. Its `_display_fields` may replace or add fields, by name."""
    result.__repr__ = _as_text  # type: ignore[assignment]
    result._repr_html_ = _as_html  # type: ignore[attr-defined]
    return result


def _parts(result: Any) -> dict[str, Any]:
    own = {one.name: getattr(result, one.name) for one in fields(result) if one.repr}
    return own | getattr(result, "_display_fields", dict)()


def _is_plain(value: object) -> bool:
    """Also what has a text of its own, such as an estimate."""
    if is_dataclass(value):
        return type(value).__str__ is not object.__str__
    return value is None or isinstance(value, str | int | float | Path)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    if _is_plain(value):
        return "" if value is None else str(value)
    if isinstance(value, Mapping):
        return ", ".join(f"{key}: {_cell(one)}" for key, one in value.items())
    if is_dataclass(value):
        return _cell(_parts(value))
    return ", ".join(map(_cell, value)) if isinstance(value, list | tuple) else ""


def _as_text(result: Any) -> str:
    words = []
    for name, value in _parts(result).items():
        if _is_plain(value) or (
            isinstance(value, Mapping) and all(isinstance(v, int) for v in value.values())
        ):
            text = _cell(value) if _is_plain(value) else f"({_cell(value)})" * bool(value)
            if len(text) > _MOST_CHARACTERS:
                text = text[:_MOST_CHARACTERS] + "…"
            words += [f"{name}={text}"] * bool(text)
        elif isinstance(value, Mapping | list | tuple):
            words += [f"{name}: {len(value):,}"] * bool(value)
        elif is_dataclass(value):
            words.append(f"{name}={_as_text(value)}")
    return f"<{type(result).__name__} {', '.join(words)}>"


def _as_html(result: Any) -> str:
    parts = _parts(result)
    plain = (
        f"{name} <b>{escape(_cell(v))}</b>"
        for name, v in parts.items()
        if _is_plain(v) and _cell(v)
    )
    blocks = [f"<p><b>{type(result).__name__}</b>: {' · '.join(plain)}</p>"]
    for name, value in parts.items():
        if hasattr(type(value), "_repr_html_") and is_dataclass(value):
            blocks.append(_as_html(value))
        elif not _is_plain(value) and (rows := list(_rows(value))):
            blocks.append(_table(name, rows))
    return "\n".join(blocks)


def _rows(value: Any) -> Iterator[dict[str, str]]:
    if isinstance(value, Mapping):
        for key, inner in value.items():
            for row in _rows(inner):
                yield {"": f"{key} {row.get('', '')}".strip()} | {k: v for k, v in row.items() if k}
    elif isinstance(value, list | tuple):
        for one in value:
            yield from (
                [{str(k): _cell(v) for k, v in one.items()}]
                if isinstance(one, dict)
                else _rows(one)
            )
    elif is_dataclass(value) and not _is_plain(value):
        yield {name: _cell(inner) for name, inner in _parts(value).items()}
    elif text := _cell(value):
        yield {" ": text}


def _table(name: str, rows: Rows) -> str:
    columns = list(dict.fromkeys(key for row in rows for key in row if row[key]))
    lines = [f"<tr>{''.join(f'<th>{escape(key)}</th>' for key in columns)}</tr>"]
    for row in rows[:_MOST_ROWS]:
        lines.append(
            f"<tr>{''.join(f'<td>{escape(row.get(key) or str())}</td>' for key in columns)}</tr>"
        )
    more = f", the first {_MOST_ROWS} of {len(rows):,}" * (len(rows) > _MOST_ROWS)
    return (
        f"<table><caption>{escape(name.replace('_', ' '))}{more}</caption>{''.join(lines)}</table>"
    )
