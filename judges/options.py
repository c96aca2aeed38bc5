"""Checks the options of `judge` and `export-training`, which `judges.flags` declares."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError, ValidationInfo, field_validator

from venire._util.errors import InputError, combine_errors, did_you_mean
from venire.judges.flags import JudgeFlags, ModelFlags, TrainingFlags
from venire.specs.base import Checked, Model
from venire.specs.chat import ChatModel
from venire.specs.mistakes import mistakes_in

ALL = "all"
EMBEDDING, FUNCTION = "embedding", "python"  # providers
_OF_A_RUN = ("dry_run", "name", "origin", "samples", "retry_rejected", "constrain", "ray")
PRESETS = {"grid": {"task": "rating", "language": ALL, "persona": ALL, "examples": ("none", ALL)}}


class JudgeSettings(JudgeFlags, Model):
    """The checked options of `judge`, apart from those of its model."""

    ray: str | None = None  # its flag is shared with `build`

    @field_validator("*", mode="before")
    @classmethod
    def _accept_one_name(cls, value: object, info: ValidationInfo) -> object:
        repeatable = cls.model_fields[str(info.field_name)].default == ()
        return (value,) if repeatable and isinstance(value, str) else value


class JudgeModel(ChatModel):
    """A judge may be a model that writes no text."""

    only_judges = ()


class TrainingSettings(TrainingFlags, Model):
    """The checked options of `export-training`."""


def read_training_options(options: Mapping[str, Any]) -> TrainingSettings:
    return _validated(TrainingSettings, _given(options, [*TrainingSettings.model_fields]))


def read_options(name: str, options: Mapping[str, Any]) -> tuple[ChatModel, JudgeSettings]:
    """The model of this name, and the other settings. A wrong option is an `InputError`."""
    model_keys = ModelFlags.__annotations__
    given = _given(options, [*JudgeSettings.model_fields, *model_keys, "on_plan"])
    given.pop("on_plan", None)
    given = _with_preset(given)
    model_options = {key: given.pop(key) for key in model_keys if key in given}
    model = _validated(JudgeModel, {"model": name, **model_options})
    defaults: dict[str, Any] = {"constrain": model.constrains and "template" not in given}
    defaults |= {"attempts": 1} if model.provider in (EMBEDDING, FUNCTION) else {}
    settings = _settings(defaults | given, embeds=model.provider == EMBEDDING)
    if model.provider == EMBEDDING and model.temperature:
        raise InputError("An embedding model does not sample.", "--temperature", "Remove it.")
    if settings.constrain and not model.constrains:
        what = "Only a `transformers` model can be held to the allowed answers."
        raise InputError(what, "--constrain", "Remove it.")
    if not model.remote and not model.temperature and model.provider != FUNCTION:
        if settings.samples > 1:
            what = "At temperature 0, a local model gives every sample the same answer."
            raise InputError(what, "--samples", "Add, say, --temperature 1.")
        # A third attempt would repeat the second.
        settings = settings.model_copy(update={"attempts": min(settings.attempts, 2)})
    return model, settings


def read_task_options(options: Mapping[str, Any]) -> JudgeSettings:
    """Only those that say what is asked, for a harness that calls the model itself."""
    known = [name for name in JudgeSettings.model_fields if name not in _OF_A_RUN]
    return _settings(_with_preset(_given(options, known)), embeds=False)


def _with_preset(given: dict[str, Any]) -> dict[str, Any]:
    if (preset := given.pop("preset", None)) is None:
        return given
    if preset not in PRESETS:
        raise InputError(f"Unknown preset '{preset}'.", "--preset", did_you_mean(preset, PRESETS))
    return PRESETS[preset] | given


def _settings(given: dict[str, Any], embeds: bool) -> JudgeSettings:
    """A template and an embedding model cannot follow all that venire's own prompts can."""
    if not (embeds or "template" in given):
        return _validated(JudgeSettings, given)
    settings = _validated(JudgeSettings, {"task": "rating"} | given)
    unfit = {
        "task": set(settings.task) != {"rating"},
        "examples": set(settings.examples) - {"none"},
        "constrain": settings.constrain,
        "persona": embeds and set(settings.persona) - {"neutral"},
        "template": embeds and settings.template,
    }
    for option in (option for option, given in unfit.items() if given):
        who = "An embedding model" if embeds else "A template"
        raise InputError(f"{who} only rates items, in its own way.", f"--{option}", "Remove it.")
    return settings


def _given(options: Mapping[str, Any], known: Sequence[str]) -> dict[str, Any]:
    """The options that have a value. Python lets any keyword through `**options`."""
    for key in options:
        if key not in known:
            raise InputError(f"Unknown argument '{key}'.", fix=did_you_mean(key, known))
    return {key: value for key, value in options.items() if value not in (None, (), [])}


def _validated(kind: type[Checked], given: dict[str, Any]) -> Checked:
    """Validate options, and report each mistake under its flag's name."""
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        problems = [
            InputError(one.what, f"--{one.at[0]}".replace("_", "-") if one.at else None, one.fix)
            for one in mistakes_in(error, given)
        ]
        raise combine_errors(problems, "The options have mistakes") from None


def expand_names(kind: str, names: Sequence[str], known: Sequence[str]) -> list[str]:
    """The names that a flag gives, each once, with `all` written out."""
    for name in names:
        if name not in (*known, ALL):
            raise InputError(f"Unknown {kind} '{name}'.", f"--{kind}", did_you_mean(name, known))
    expanded = (one for name in names for one in ([name] if name in known else known))
    return list(dict.fromkeys(expanded))
