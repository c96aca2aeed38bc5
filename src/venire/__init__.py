"""Build multimodal benchmarks for model judges, and release only those whose claims hold.

The names in `__all__`, and the objects that they return, are the public API. Everything in the
subpackages may change.
"""

from venire.benchmark import Benchmark, BlockedError, agree, demo, init, match, power, verify
from venire.core.errors import CheckError, InputError, StoppedError, VenireError

__all__ = [
    "Benchmark",
    "BlockedError",
    "CheckError",
    "InputError",
    "StoppedError",
    "VenireError",
    "agree",
    "demo",
    "init",
    "match",
    "power",
    "verify",
]
