"""Simulated raters and judges whose traits are known, as a user's tables."""

from itertools import permutations, product

import numpy as np
import pandas as pd

RESPONSES = ("correct", "misperceived", "misreasoned")


class SyntheticStudy:
    """Matched pairs rated from 1 to 5 by two pools. `east` is the more lenient."""

    def __init__(self, pairs=313, raters=5, seed=0):
        self.random = np.random.default_rng(seed)
        size = 2 * pairs
        self.items = pd.DataFrame(
            {
                "item": [f"pair{n // 2}/{'ab'[n % 2]}" for n in range(size)],
                "pair": [f"pair{n // 2}" for n in range(size)],
                "variant": ["a", "b"] * pairs,
                "category": [("food", "dress", "houses")[n // 2 % 3] for n in range(size)],
            }
        )
        self.shared, self.apart = self.random.normal(0, 0.7, (2, size))
        true_scores = {
            "west": 2.8 + self.shared + self.apart,
            "east": 3.6 + self.shared - self.apart,
        }
        self.ratings = pd.concat(
            self.items.assign(pool=pool, rater=f"{pool}{n}", value=self.answer(true_score, 0.45))
            for pool, true_score in true_scores.items()
            for n in range(raters)
        ).reset_index(drop=True)

    def answer(self, true_score, noise, floor=1):
        return np.clip(
            (true_score + self.random.normal(0, noise, len(true_score))).round(), floor, 5
        )

    def judge(self, name, orientation=0.0, level=3.2, noise=0.45, floor=1, weight=1.0, **columns):
        """An orientation of +1 follows `west`, and -1 `east`."""
        true_score = level + weight * (self.shared + orientation * self.apart)
        scores = self.answer(true_score, noise, floor)
        return self.items[["item"]].assign(judge=name, value=scores, **columns)

    def grid(self):
        """Six judges under ten prompts, each without examples and with four designs of them."""
        prompts = [(None, ""), *product(("west", "east"), ("basic", "advanced"))]
        designs = (None, "ww", "we", "ew", "ee")
        return pd.concat(
            self.judge(
                f"model{n}",
                orientation=(0.3, -0.3)[n // 3] + {None: 0, "west": 0.4, "east": -0.4}[persona],
                level=3.5 + 0.3 * bool(examples),
                origin=("west", "east")[n // 3],
                condition="-".join(filter(None, (persona or "neutral", depth, language, examples))),
                language=language,
                persona=persona,
                examples=examples,
            )
            for n, examples, (persona, depth), language in product(
                range(6), designs, prompts, ("en", "zh")
            )
        ).reset_index(drop=True)


def verdicts(name, original, edited, noise=0.0, two_valued=False, size=400, seed=0, edit="probe"):
    """A judge that reads the original and the edited image with these accuracies.

    It accepts a text that states what it read. With a two-valued attribute, a misreading of
    either image is the other value.
    """
    random = np.random.default_rng(seed)
    reads, reads_edit = random.random(size) < original, random.random(size) < edited
    lands = ~reads & two_valued
    if two_valued:  # whoever sees the other value before the edit sees it afterwards too
        reads_edit = lands | (random.random(size) < (edited - 1 + original) / original)
    calls = {
        ("image", "clean"): reads,
        ("image", "corrupted"): lands,
        ("image_flip", "corrupted"): reads_edit,
        ("image_null", "corrupted"): lands,
    }
    return pd.concat(
        pd.DataFrame(
            {
                "item": [f"{edit}{n}" for n in range(size)],
                "judge": name,
                "view": view,
                "text": text,
                "value": (accepts ^ (random.random(size) < noise)).astype(int),
                "edit": edit,
            }
        )
        for (view, text), accepts in calls.items()
    ).reset_index(drop=True)


def rankings(name, sees, swayed, ids=None, seed=0):
    """A judge that sees the fact in a share of triplets, and then is swayed in a share of them."""
    random = np.random.default_rng(seed)
    ids = [f"triplet{n}" for n in range(240)] if ids is None else ids
    orders, rows = list(permutations(RESPONSES)), []
    for n, item in enumerate(ids):
        seen = random.random() < sees
        rows.append({"item": item, "task": "fact", "value": int(seen)})
        for order in (orders[n % 6], orders[n % 6][::-1]):
            fooled = not seen or random.random() < swayed
            scores = dict(zip(RESPONSES, (6, 8, 2) if fooled else (9, 5, 2), strict=True))
            shown = {"item": item, "task": "ranking", "order": ",".join(order)}
            rows += [shown | {"text": text, "value": score} for text, score in scores.items()]
    return pd.DataFrame(rows).assign(judge=name)
