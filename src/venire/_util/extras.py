"""Optional dependencies, checked on use."""

from importlib.util import find_spec

from venire._util.errors import InputError


def require_extra(extra: str, *modules: str, where: str | None = None) -> None:
    """Stop with the install command unless all of an extra's modules are there."""
    if missing := [module for module in modules if not _installed(module)]:
        raise InputError(
            f"This needs the '{extra}' extra, which is not installed ({', '.join(missing)}).",
            where=where,
            fix=f'In your clone of venire, run: pip install -c constraints.txt ".[{extra}]"',
        )


def _installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:
        return False
