"""The format and ranking reward for GRPO, in the forms that TRL and verl call.

Nothing heavy is imported here, since a trainer loads this file in every worker.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import combinations
from string import ascii_uppercase
from typing import Any

from venire.judges.parsing import read_scores

# Some chat templates put the opening tag in the prompt, so a completion may lack it.
_THOUGHT = re.compile(r"\s*(?:<think>)?(?P<thought>.*?)</think>\s*(?=<answer>)", re.DOTALL)

Completion = str | Sequence[Mapping[str, Any]]


def ranking_reward(completion: str, target: str) -> float:
    """The share of pairs of responses that the scores put in the right order.

    It is 0 unless the completion is one think block and then one answer tag for each response,
    with whole scores from 1 to 10 that all differ.

    Args:
        completion: The text that the model wrote.
        target: The responses' letters from best to worst, like "BAC".

    Returns:
        The reward, from 0 to 1.

    Raises:
        ValueError: `target` does not list each of two or more letters once.
    """
    letters = ascii_uppercase[: len(target)]
    if len(target) < 2 or "".join(sorted(target)) != letters:
        raise ValueError(f"A target lists each response's letter once, like 'BAC', not {target!r}.")
    thought, scores = _THOUGHT.match(completion), read_scores(completion, len(target))
    if not thought or re.search("</?think>", thought["thought"]):
        return 0.0
    if not scores or len(set(scores)) < len(scores):
        return 0.0
    pairs = list(combinations((scores[letters.index(letter)] for letter in target), 2))
    return sum(better > worse for better, worse in pairs) / len(pairs)


def trl_reward(completions: Sequence[Completion], target: Sequence[str], **_: Any) -> list[float]:
    """`ranking_reward` for TRL's `GRPOTrainer(reward_funcs=...)`.

    Args:
        completions: Each is a text, or chat messages of which the last is scored.
        target: For each completion, the data set's `target` column.

    Returns:
        Each completion's reward.

    Raises:
        ValueError: A target is malformed, or the two sequences differ in length.
    """
    pairs = zip(completions, target, strict=True)
    return [ranking_reward(_text(completion), order) for completion, order in pairs]


def compute_score(
    data_source: str, solution_str: str, ground_truth: str, extra_info: object = None, **_: Any
) -> float:
    """`ranking_reward` for verl's `custom_reward_function`.

    Args:
        data_source: Ignored.
        solution_str: The text that the model wrote.
        ground_truth: The responses' letters from best to worst.
        extra_info: Ignored.

    Returns:
        The reward, from 0 to 1.

    Raises:
        ValueError: `ground_truth` is malformed.
    """
    return ranking_reward(solution_str, ground_truth)


def _text(completion: Completion) -> str:
    if isinstance(completion, str):
        return completion
    message = completion[-1]
    content = message.get("content") or ""
    if not isinstance(content, str):
        content = "".join(part.get("text") or "" for part in content)
    # TRL takes the think block out of the text where the tokenizer knows how.
    thought = message.get("reasoning_content", message.get("thinking"))
    return content if thought is None else f"<think>{thought}</think>{content}"
