"""The flags that commands share, and those that are made from declared options."""

from collections.abc import Callable, Iterator, Sequence
from inspect import Parameter, signature
from pathlib import Path
from types import UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

import typer
from typer.core import TyperGroup

from venire._util.flags import Flag

Command = Callable[..., None]


def with_flags(*classes: type) -> Callable[[Command], Command]:
    """Give a command a flag for each attribute of these classes that is marked with `Flag`.

    The command takes them as `**options`: one that the user left out is None, or False for a
    switch. The help lists them before the command's keyword-only parameters.
    """

    def decorate(command: Command) -> Command:
        own = signature(command).parameters.values()
        parameters = [
            *(one for one in own if one.kind is Parameter.POSITIONAL_OR_KEYWORD),
            *(flag for declared in classes for flag in _flags(declared)),
            *(one for one in own if one.kind is Parameter.KEYWORD_ONLY),
        ]
        # Typer reads a command's flags from its signature.
        command.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
        return command

    return decorate


def _flags(declared: type) -> Iterator[Parameter]:
    for name, hint in get_type_hints(declared, include_extras=True).items():
        for flag in (mark for mark in get_args(hint) if isinstance(mark, Flag)):
            kind = _value_type(hint)
            switch = kind is bool and not flag.negatable
            names = [f"--{name.replace('_', '-')}"] if switch else []
            option = typer.Option(*names, metavar=flag.metavar, help=flag.help)
            yield Parameter(
                name,
                Parameter.KEYWORD_ONLY,
                default=False if switch else None,
                annotation=Annotated[kind | None, option],
            )


def _value_type(hint: Any) -> Any:
    """What Typer parses a flag as: of a union, the first member. The API checks the value."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Annotated, Union, UnionType):
        return _value_type(arguments[0])
    if origin is Literal:
        return type(arguments[0])
    repeatable = origin is Sequence or (origin is tuple and ... in arguments)
    return list[str] if repeatable else hint


Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


SpecPath = Annotated[Path, typer.Argument(metavar="SPEC", help="The spec, or its folder.")]


Ray = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS",
        help="Run a local model on every GPU of a Ray cluster: "
        "local, auto, HOST:PORT or ray://HOST:PORT.",
    ),
]


def new_app(help: str | None = None, cls: type[TyperGroup] | None = None) -> typer.Typer:
    return typer.Typer(
        cls=cls,
        help=help,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
