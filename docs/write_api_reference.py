"""Write api.md from the docstrings of the public API. A test keeps it current."""

import inspect
import re
from pathlib import Path

import venire
from venire.api.annotate import AnnotationAPI

HEAD = """\
# Python API reference

Every public function and class, generated from its docstring. [commands.md](commands.md) gives the
command that each stands for.

```python
import venire

study = venire.Benchmark("my-study")
study.build()
study.annotate.import_ratings("ratings.csv")
study.validate().passed
```
"""
SECTION = re.compile(r"^(Args|Attributes|Returns|Raises):\n", re.MULTILINE)


def prose(docstring):
    """A docstring in Google's style, as Markdown."""
    summary, *rest = SECTION.split(docstring)
    blocks = [summary.strip()]
    for heading, body in zip(rest[::2], rest[1::2], strict=True):
        if heading == "Returns":
            blocks.append(f"**Returns:** {' '.join(body.split())}")
        else:
            entries = (" ".join(one.split()) for one in re.split(r"\n    (?=\S)", body))
            lines = (re.sub(r"^(\S+):", r"- `\1`:", entry) for entry in entries)
            blocks += [f"**{heading}:**", "\n".join(lines)]
    return "\n\n".join(blocks)


def call(function):
    """Its parameters, without their types."""
    parameters = inspect.signature(function).parameters.values()
    bare = [one.replace(annotation=one.empty) for one in parameters if one.name != "self"]
    return str(inspect.Signature(bare))


def entry(name, function):
    signature = f"```text\n{name}{call(function)}\n```"
    return f"### {name}\n\n{signature}\n\n{prose(inspect.getdoc(function))}\n"


def of_class(name, owner):
    yield f"## {name}\n\n{prose(inspect.getdoc(owner))}\n"
    for method, function in vars(owner).items():
        if inspect.isfunction(function) and not method.startswith("_"):
            yield entry(f"{name}.{method}", function)


def page():
    public = {name: getattr(venire, name) for name in venire.__all__}
    functions = [entry(f"venire.{n}", one) for n, one in public.items() if inspect.isfunction(one)]
    errors = [
        f"- `{name}`: {' '.join(inspect.getdoc(one).split())}"
        for name, one in public.items()
        if inspect.isclass(one) and issubclass(one, Exception)
    ]
    study = *of_class("Benchmark", venire.Benchmark), *of_class("Benchmark.annotate", AnnotationAPI)
    return "\n".join([HEAD, "## Functions\n", *functions, *study, "## Errors\n", *errors, ""])


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(page(), "utf-8")
