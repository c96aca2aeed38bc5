"""The readers of ratings and norms, for tests that hold paths or DataFrames."""

from venire.readers import judgment_file
from venire.readers.inputs import RatingInput, load_inputs
from venire.readers.ratings import load, norms


def _loaded(sources, options):
    inputs = [one if isinstance(one, RatingInput) else RatingInput(one) for one in sources]
    return load_inputs(inputs, options)


def read_ratings(sources, options):
    return load.read_ratings(_loaded(sources, options), options)


def read_norms(source, options):
    return norms.read_norms(*_loaded([source], options), options)


def read_judgments(source, options, questions):
    return judgment_file.read_judgments(
        *judgment_file.load_judgments([source], options), options, questions
    )


def is_norms(source, options):
    return norms.is_norms(*_loaded([source], options), options)
