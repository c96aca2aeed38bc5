"""Build multimodal benchmarks for model judges, and release only those whose claims hold.

The names in `__all__`, and the objects that they return, are the public API. Everything in the
subpackages may change.
"""

from venire._util.errors import CheckError, InputError, StoppedError, VenireError
from venire.api.audit import audit, estimate, paper
from venire.api.benchmark import Benchmark, BlockedError, demo, init
from venire.api.files import agree, match
from venire.api.judge import export_training, inspect_task, judge
from venire.api.power import power
from venire.api.releases import diff, load, publish_release, pull, verify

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
    "estimate",
    "export_training",
    "init",
    "inspect_task",
    "judge",
    "load",
    "match",
    "paper",
    "power",
    "publish_release",
    "pull",
    "verify",
]
