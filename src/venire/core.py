"""Keeps the paths from which provider plug-ins written for venire 0.1.0 import their exceptions."""

import sys

from venire._util import errors
from venire.providers import errors as calls

sys.modules[f"{__name__}.calls"] = calls
sys.modules[f"{__name__}.errors"] = errors
