"""The options of `judge` and `export-training`: each line is a flag and a Python keyword.

`venire --help` imports this module, so it must not import pydantic. `judges.options` checks the
values against these types.
"""

from pathlib import Path
from typing import Annotated, Any, Literal

from annotated_types import Ge, Interval

from venire._util.flags import Flag


class _Stripped:
    """Has pydantic check a string as it does a spec's `Text`: stripped, and not empty."""

    def __get_pydantic_core_schema__(self, source: type, handler: Any) -> Any:
        return handler(source) | {"strip_whitespace": True, "min_length": 1}


Name = Annotated[str, _Stripped()]
Trainer = Literal["trl", "verl"]
Names = tuple[Name, ...]
PromptFile = Annotated[Path | None, Flag("Your own wording, in YAML.", "FILE")]


class JudgeFlags:
    """What is judged, under which conditions, and how often."""

    dry_run: Annotated[bool, Flag("Only show the cost, and one request.")] = False
    limit: Annotated[
        int | None, Ge(1), Flag("At most N items, N probes and N triplets.", metavar="N")
    ] = None
    name: Annotated[Name | None, Flag("The judge's name. Default: the model's.", "NAME")] = None
    origin: Annotated[Name | None, Flag("The pool of the model's developer.", "POOL")] = None
    task: Annotated[Names, Flag("rating, grounding or ranking. Default: all.", "NAME")] = ()
    question: Annotated[Names, Flag("A question, or all.", "NAME")] = ()
    split: Annotated[Name | None, Flag("Default: test.", "NAME")] = None
    language: Annotated[Names, Flag("A pool's language, or all.", "CODE")] = ()
    persona: Annotated[Names, Flag("neutral, basic:POOL, advanced:POOL or all.", "NAME")] = ()
    examples: Annotated[Names, Flag("none, POOL, POOL:VARIANT or all.", "DESIGN")] = ()
    preset: Annotated[str | None, Flag("Every language, persona and design.", "grid")] = None
    prompts: PromptFile = None
    template: Annotated[
        Path | None,
        Flag("Your own prompt and parser; or reason-then-score, or pairwise-verdict.", "FILE"),
    ] = None
    blank: Annotated[bool, Flag("Also probe with a blank image.")] = False
    clean_edits: Annotated[bool, Flag("Also show the clean trace beside the edits.")] = False
    orders: Annotated[Literal[2, 6], Flag("Orders of each triplet. Default: 2.", "2|6")] = 2
    samples: Annotated[
        int, Interval(ge=1, le=100), Flag("Answers to each question. Default: 1.", "N")
    ] = 1
    attempts: Annotated[
        int, Interval(ge=1, le=10), Flag("Tries for a readable one. Default: 3.", "N")
    ] = 3
    retry_rejected: Annotated[bool, Flag("Send again what the service has rejected.")] = False
    constrain: Annotated[
        bool, Flag("Hold a local model to the allowed answers. Default: yes.", negatable=True)
    ] = False


class ModelFlags:
    """The flags for the spec keys of `ChatModel`, which holds their defaults and limits."""

    price: Annotated[str, Flag("Dollars for a million input and output tokens, or free.", "IN,OUT")]
    budget_usd: Annotated[float, Flag("The most that this workspace may ever spend.", "USD")]
    base_url: Annotated[str, Flag("An OpenAI-compatible server.", "URL")]
    thinking_tokens: Annotated[int, Flag("Allowed beside the answer.", "N")]
    image_tokens: Annotated[int, Flag("The most an image is billed as.", "N")]
    reasoning: Annotated[str, Flag("Reasoning effort, like low.", "LEVEL")]
    temperature: Annotated[str, Flag("From 0 to 2, or none. Default: 0.", "T")]
    token_limit_field: Annotated[str, Flag("max_tokens or max_completion_tokens.", "NAME")]
    extra_body: Annotated[str, Flag("Further keys for each request.", "JSON")]
    requests_per_minute: Annotated[float, Flag("The highest rate.", "N")]
    concurrency: Annotated[int, Flag("The most calls in flight.", "N")]
    timeout_seconds: Annotated[float, Flag("The wait for one answer.", "N")]
    api_version: Annotated[str, Flag("Of Gemini, like v1beta.", "NAME")]
    revision: Annotated[str, Flag("A branch, tag or commit on the Hub.", "NAME")]
    device: Annotated[str, Flag("Like cuda:1 or cpu.", "NAME")]
    tiles: Annotated[bool, Flag("Whether a local model cuts an image into tiles.", negatable=True)]


class TrainingFlags:
    """How triplets are exported as a training set."""

    trainer: Annotated[Trainer, Flag("Whose layout. Default: trl.", "trl|verl")] = "trl"
    orders: Annotated[Literal[1, 2, 6], Flag("Orders of each triplet. Default: 1.", "1|2|6")] = 1
    prompts: PromptFile = None
