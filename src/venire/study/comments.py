"""Free-text answers. A workspace stores them among its ratings, and a study holds them apart."""

import pandas as pd

from venire._util.hashing import text_number
from venire.specs.spec import Spec
from venire.tables import SCHEMAS, make_table


def split_comments(ratings: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The ratings without free text, and the free-text answers that count."""
    if "text" not in ratings:
        return ratings, make_table("comments", [])
    written = ratings["text"].notna()
    counting = ratings["status"].eq("ok") & ratings["role"].eq("normal")
    own = ratings[written & counting & ratings["text"].ne("")]  # an empty one was deleted
    comments = own[own.columns.intersection(list(SCHEMAS["comments"].columns))]
    return make_table("ratings", ratings[~written]), make_table("comments", comments)


def comments_as_ratings(comments: pd.DataFrame) -> pd.DataFrame:
    """A release's comments, as a workspace stores them."""
    values = comments["text"].map(text_number)
    rows = comments.assign(value=values, role="normal", status="ok", simulated=False)
    return make_table("ratings", rows)


def releasable(spec: Spec, comments: pd.DataFrame) -> pd.DataFrame:
    """Those that the spec wants released."""
    questions = [name for name, question in spec.questions.items() if question.release_text]
    return comments[comments["question"].isin(questions)].reset_index(drop=True)
