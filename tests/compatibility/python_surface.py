"""The Python API by access path, read from type annotations. No internal name is recorded."""

import ast
import collections.abc as abc
import contextlib
import dataclasses
import functools
import importlib
import inspect
import sys
import types
import typing

import venire

# What the manual names, and what a plug-in needs from there.
DOCUMENTED = {
    "venire.providers.images": "FREE BatchProvider Drawing ImageProvider ImageRequest ModelInfo "
    "PortableProvider Price checked_options",
    "venire.specs.base": "Mistake Model",
    "venire.specs.scenes": "CalendarPage Forecast GiftEnvelope LiftPanel NumberPlate PriceChart "
    "PriceTag Scene Ticket",
    "venire.builders.scenes": "RENDERER_VERSION render",
    "venire.judges.rewards": "compute_score ranking_reward trl_reward",
    "venire.core.calls": "BusyError GoneError LostError",
}
_Parameter = inspect.Parameter


class PythonSurface:
    """In a path, `()` is a call's result, `[]` an element and `{}` a mapping's value."""

    def __init__(self):
        self.attributes, self.signatures, self.options, self.exceptions = {}, {}, {}, {}
        exported = {"venire": {name: getattr(venire, name) for name in venire.__all__}}
        for module_name, names in DOCUMENTED.items():
            try:
                module = importlib.import_module(module_name)
            except ModuleNotFoundError:
                continue  # the comparison names it
            present = [name for name in names.split() if hasattr(module, name)]
            exported[module_name] = {name: getattr(module, name) for name in present}
        public = {
            value: name
            for names in exported.values()
            for name, value in names.items()
            if _is_exception(value)
        }
        for module_name, names in exported.items():
            self.attributes[module_name] = sorted(names)
            for name, value in names.items():
                path = name if module_name == "venire" else f"{module_name}.{name}"
                if _is_exception(value):
                    self.exceptions[path] = [
                        public.get(base, base.__name__)
                        for base in value.__mro__[1:-2]
                        if base in public or base.__module__ == "builtins"
                    ]
                if inspect.isclass(value):
                    self._constructor(path, value)
                    self._members(path, value, ())
                elif inspect.isfunction(value):
                    self._function(path, value, (venire.Benchmark,), bound=False)

    def _constructor(self, path, cls):
        if hasattr(cls, "model_fields") or dataclasses.is_dataclass(cls):
            self.signatures[path] = _parameters(inspect.signature(cls).parameters.values())
        elif _is_ours(cls.__init__):
            self._function(path, cls.__init__, (), bound=True)

    def _function(self, path, function, ancestors, bound):
        parameters = list(inspect.signature(function).parameters.values())[bound:]
        self.signatures[path] = _parameters(parameters)
        hints = _hints(inspect.unwrap(function))
        for parameter in parameters:
            hint = hints.get(parameter.name)
            if parameter.kind is _Parameter.VAR_KEYWORD and typing.get_origin(hint):
                self.options[path] = sorted(typing.get_args(hint)[0].__annotations__)
        self._value(f"{path}()", hints.get("return"), ancestors)

    def _value(self, path, hint, ancestors):
        origin, arguments = typing.get_origin(hint), typing.get_args(hint)
        cls = origin or hint
        if origin in (typing.Union, types.UnionType):
            for member in arguments:
                self._value(path, member, ancestors)
        elif not inspect.isclass(cls):
            return
        elif _is_ours(cls):
            self._members(path, cls, ancestors)
        elif arguments and issubclass(cls, abc.Mapping):
            self._value(path + "{}", arguments[-1], ancestors)
        elif arguments and issubclass(cls, contextlib.AbstractContextManager):
            self._value(path + ".__enter__()", arguments[0], ancestors)
        elif issubclass(cls, abc.Iterable):
            for element in arguments:
                self._value(path + "[]", element, ancestors)

    def _members(self, path, cls, ancestors):
        fields, defined = {}, {}
        for base in filter(_is_ours, reversed(cls.__mro__)):
            fields |= _hints(base)
            defined |= vars(base)
        names = self.attributes.setdefault(path, [])
        # A class that holds or returns itself is listed there, but not entered again.
        enter, ancestors = cls not in ancestors, (*ancestors, cls)
        for name in sorted(fields | defined):
            if name.startswith(("_", "model_config", "model_post_init")):
                continue
            member = defined.get(name)
            if isinstance(member, property | functools.cached_property):
                getter = member.fget if isinstance(member, property) else member.func
                fields[name] = _hints(getter).get("return")
            function = getattr(member, "__func__", member)
            is_method = name not in fields and inspect.isfunction(function)
            if (entry := name + "()" * is_method) not in names:
                names.append(entry)
            if enter and is_method:
                bound = not isinstance(member, staticmethod)
                self._function(f"{path}.{name}", function, ancestors, bound)
            elif enter:
                self._value(f"{path}.{name}", fields.get(name), ancestors)


def _is_ours(thing):
    return getattr(thing, "__module__", "").partition(".")[0] == "venire"


def _is_exception(value):
    return inspect.isclass(value) and issubclass(value, Exception)


def _parameters(parameters):
    """As in a `def`. What arrives through `**options` is held apart."""
    listed = []
    for parameter in parameters:
        if parameter.kind is _Parameter.VAR_KEYWORD:
            continue
        if parameter.kind in (_Parameter.KEYWORD_ONLY, _Parameter.VAR_POSITIONAL):
            listed += ["*"] * ("*" not in listed)
        if parameter.kind is not _Parameter.VAR_POSITIONAL:
            default = "" if parameter.default is _Parameter.empty else f"={parameter.default!r}"
            only = "/" * (parameter.kind is _Parameter.POSITIONAL_ONLY)
            listed.append(parameter.name + only + default)
    return listed


def _hints(owner):
    holder = types.SimpleNamespace(__annotations__=inspect.get_annotations(owner))
    return typing.get_type_hints(holder, _namespace(owner.__module__))


@functools.cache
def _namespace(module_name):
    """A module's names, with those that it imports for type checkers alone."""
    module = sys.modules[module_name]
    names = dict(vars(module))
    for node in ast.parse(inspect.getsource(module)).body:
        if isinstance(node, ast.If) and "TYPE_CHECKING" in ast.unparse(node.test):
            exec(compile(ast.Module(node.body, []), module.__file__, "exec"), names)
    return names
