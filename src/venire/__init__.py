"""Build multimodal benchmarks for model judges, and release only those whose claims hold.

The names in `__all__`, and the objects that they return, are the public API. Everything in the
subpackages may change.
"""

from venire.benchmark import (
    Benchmark,
    BlockedError,
    agree,
    audit,
    demo,
    diff,
    export_training,
    init,
    judge,
    load,
    match,
    power,
    publish_release,
    pull,
    verify,
)
from venire.core.errors import CheckError, InputError, StoppedError, VenireError

__all__ = [
    "Benchmark",
    "BlockedError",
    "CheckError",
    "InputError",
    "StoppedError",
    "VenireError",
    "agree",
    "audit",
    "demo",
    "diff",
    "export_training",
    "init",
    "judge",
    "load",
    "match",
    "power",
    "publish_release",
    "pull",
    "verify",
]
