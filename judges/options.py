"""The keyword arguments of `venire.judge`, and their checked form."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict

from pydantic import BeforeValidator, Field, ValidationError

from venire._util.errors import InputError, check_keywords, combine_errors, did_you_mean
from venire.judges.judge_result import JudgePlan
from venire.specs.base import Checked, Model, Text
from venire.specs.chat import ChatModel
from venire.specs.mistakes import mistakes_in

ALL = "all"
PRESETS = {"grid": {"task": "rating", "language": ALL, "persona": ALL, "examples": ("none", ALL)}}

Names = str | Sequence[str] | None


class JudgeOptions(TypedDict, total=False):
    """Each is named like its flag, and docs/judges.md explains it."""

    dry_run: bool
    on_plan: Callable[[JudgePlan], None] | None  # called before anything is sent
    name: str | None
    origin: str | None
    # What is judged.
    task: Names
    question: Names
    split: str | None
    limit: int | None
    # Conditions.
    preset: str | None
    language: Names
    persona: Names
    examples: Names
    prompts: str | PathLike[str] | None
    blank: bool
    clean_edits: bool
    orders: int | None
    # Answers.
    samples: int | None
    attempts: int | None
    temperature: float | None
    constrain: bool | None
    # The model.
    price: str | tuple[float, float] | None
    budget_usd: float | None
    base_url: str | None
    requests_per_minute: float | None
    concurrency: int | None
    timeout_seconds: float | None
    thinking_tokens: int | None
    image_tokens: int | None
    reasoning: str | None
    api_version: str | None
    revision: str | None
    device: str | None
    tiles: bool | None
    ray: str | None


def _listed(names: object) -> object:
    return (names,) if isinstance(names, str) else names


Several = Annotated[tuple[Text, ...], BeforeValidator(_listed)]
TaskName = Literal["rating", "grounding", "ranking"]


class Settings(Model):
    dry_run: bool = False
    name: Text | None = None
    origin: Text | None = None
    task: Annotated[tuple[TaskName, ...], BeforeValidator(_listed)] = ()
    question: Several = ()
    split: Text | None = None
    limit: Annotated[int, Field(ge=1)] | None = None
    language: Several = ()
    persona: Several = ()
    examples: Several = ()
    prompts: Path | None = None
    blank: bool = False
    clean_edits: bool = False
    orders: Literal[2, 6] = 2
    samples: Annotated[int, Field(ge=1, le=100)] = 1
    attempts: Annotated[int, Field(ge=1, le=10)] = 3
    temperature: Annotated[float, Field(ge=0, le=2)] = 0
    constrain: bool = False
    ray: str | None = None


def read_options(name: str, options: JudgeOptions) -> tuple[ChatModel, Settings]:
    given = stated(options, JudgeOptions)
    given.pop("on_plan", None)
    if (preset := given.pop("preset", None)) is not None:
        if preset not in PRESETS:
            raise InputError(
                f"Unknown preset '{preset}'.", "--preset", did_you_mean(preset, PRESETS)
            )
        given = PRESETS[preset] | given
    of_model = {key: given.pop(key) for key in ChatModel.model_fields if key in given}
    model = checked(ChatModel, {"model": name, **of_model})
    settings = checked(Settings, {"constrain": not model.remote} | given)
    if settings.constrain and model.remote:
        what = "Only a `transformers` model can be held to the allowed answers."
        raise InputError(what, "--constrain", "Remove it.")
    if not model.remote and not settings.temperature:
        if settings.samples > 1:
            what = "At temperature 0, a local model gives every sample the same answer."
            raise InputError(what, "--samples", "Add, say, --temperature 1.")
        # A third attempt would repeat the second.
        settings = settings.model_copy(update={"attempts": min(settings.attempts, 2)})
    return model, settings


def stated(options: Mapping[str, Any], kind: type) -> dict[str, Any]:
    """The options that have a value. `kind` is their TypedDict."""
    check_keywords(options, kind)
    return {key: value for key, value in options.items() if value not in (None, (), [])}


def checked(kind: type[Checked], given: dict[str, Any]) -> Checked:
    """Mistakes are reported under the flag's name."""
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        problems = [
            InputError(one.what, f"--{one.at[0]}".replace("_", "-") if one.at else None, one.fix)
            for one in mistakes_in(error, given)
        ]
        raise combine_errors(problems, "The options have mistakes") from None


def picked(kind: str, asked: Sequence[str], known: Sequence[str]) -> list[str]:
    """The names that a flag asks for, each once, with `all` written out."""
    for name in asked:
        if name not in (*known, ALL):
            raise InputError(f"Unknown {kind} '{name}'.", f"--{kind}", did_you_mean(name, known))
    meant = (one for name in asked for one in ([name] if name in known else known))
    return list(dict.fromkeys(meant))
