"""Rules that rank a triplet from its question and its three responses, and see no image.

They share no code with the gates, so that a tell which the gates miss can still be found.
"""

import re
from collections import Counter
from difflib import SequenceMatcher
from random import Random

import numpy as np
from scipy import optimize, sparse, special

FOLDS = 5
_WORD = re.compile(r"\d+(?:[.:]\d+)?|\w+")


def ranking_accuracies(rows):
    """How often the best hand-written rule, and the learned ranker, get all three right."""
    found, pairs = [], []
    for number, row in enumerate(rows):
        shown = Random(number).sample(
            [row[n] for n in ("correct", "misperceived", "misreasoned")], 3
        )
        first, second, last = sorted(shown, key=_is_broken)
        found.append(last == row["misreasoned"])
        pairs.append((row["question"], first, second, last, first == row["correct"]))
    found, truth = np.array(found), np.array([1 if pair[-1] else -1 for pair in pairs])
    described = [(_describe(q, a, b, c), _describe(q, b, a, c)) for q, a, b, c, _ in pairs]
    votes = np.sign([np.subtract(a[0], b[0]) for a, b in described])
    # Each rule counts in both directions, and the best is picked after the fact.
    credit = (np.hstack([votes, -votes]) * truth[:, None] + 1) / 2
    learned = (np.sign(_cross_validated(described, votes, truth)) * truth + 1) / 2
    return (credit * found[:, None]).mean(axis=0).max(), (learned * found).mean()


def _is_broken(text):
    """Does the last step again."""
    if found := re.search(r"So ([\d.]+) ([+×−]) ([\d.]+) = ([\d.]+)\.", text):
        a, b, result = map(float, found.group(1, 3, 4))
        return abs({"+": a + b, "×": a * b, "−": a - b}[found[2]] - result) > 1e-6
    if found := re.search(r"So (\d+):(\d+) plus (\d+) minutes is (\d+):(\d+)", text):
        hour, minute, length, end_hour, end_minute = map(int, found.groups())
        return (60 * (hour - end_hour) + minute + length - end_minute) % 720 != 0
    start, end = re.search(r"starts with (\w+) and ends with (\w+)", text).groups()
    return not text.endswith(start + end)


def _size(word):
    """A number's value, a time's minutes, and for a name its place in the alphabet."""
    if ":" in word:
        hour, minute = word.split(":")
        return 60 * int(hour) + int(minute)
    return float(word) if word[0].isdigit() else int(word[:4].ljust(4, "0"), 36)


def _describe(question, own, rival, broken):
    """One response's scores under the hand-written rules, and its features for the learner."""
    words, rivals, brokens = (_WORD.findall(text.lower()) for text in (own, rival, broken))
    at = next(n for n, (a, b) in enumerate(zip(words, rivals, strict=False)) if a != b)
    value, answer, asked = words[at], words[-1], _WORD.findall(question.lower())
    scores = [
        len(own),
        -abs(len(own) - len(broken)),
        len({*words} & {*brokens}),
        len({*words} & {*asked}),
        len({*words}),
        (Counter(own) & Counter(broken)).total(),
        value in brokens,
        answer in brokens,
        value in asked,
        answer in asked,
    ]
    for place in (at, -1):
        mine, other, third = (text[place] for text in (words, rivals, brokens))
        a, b, c = map(_size, (mine, other, third))
        scores += [a, mine == third, abs(a - c), a == sorted((a, b, c))[1], a == max(a, b, c)]
        scores += [a == min(a, b, c), a % 2 == 0, a % 5 == 0, a % 10 == 0]
        scores.append(SequenceMatcher(None, mine, third).ratio())
    features = {*words, ("pair", value, rivals[at]), ("third", value, brokens[at])}
    features |= {("asked", value, word) for word in asked} | {("ends", answer[-1], value[-1])}
    rank = sorted(_size(text[at]) for text in (words, rivals, brokens)).index(_size(value))
    features |= {("rank", rank, word) for word in asked}
    return np.array(scores, float), features


def _cross_validated(described, votes, truth):
    """Margins of a logistic regression. Folds split triplets, so it may learn a user's table."""
    columns, cells = {}, []
    for row, ((_, ours), (_, theirs)) in enumerate(described):
        for feature in sorted(ours ^ theirs, key=str):
            cells.append(
                (row, columns.setdefault(feature, len(columns)), (feature in ours) * 2 - 1)
            )
    rows, places, signs = zip(*cells, strict=True)
    words = sparse.csr_array((signs, (rows, places)), shape=(len(truth), len(columns)))
    data, margins = sparse.hstack([words, sparse.csr_array(votes)], "csr"), np.zeros(len(truth))
    folds = np.random.default_rng(0).integers(FOLDS, size=len(truth))
    for fold in range(FOLDS):
        x, y = data[folds != fold], truth[folds != fold]

        def loss(weights, x=x, y=y):
            lead = y * (x @ weights)
            slope = weights - x.T @ (y * special.expit(-lead))
            return np.logaddexp(0, -lead).sum() + weights @ weights / 2, slope

        start = np.zeros(data.shape[1])
        fit = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 60})
        margins[folds == fold] = data[folds == fold] @ fit.x
    return margins
