"""The command line, run in this process or started as another."""

import contextlib
import io
import json
import subprocess
import sys
from dataclasses import dataclass

from venire.cli import main

# A background job inherits an ignored SIGINT, which would keep Ctrl-C from the command.
_MAIN = """
import runpy, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
runpy.run_module("venire", run_name="__main__", alter_sys=True)
"""


@dataclass
class CommandResult:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def run_cli(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as end:
            code = end.code or 0
    return CommandResult(code, out.getvalue(), err.getvalue())


def start_cli(*arguments, **options):
    """A running `venire` process with its output in a pipe. The options go to `Popen`."""
    command = [sys.executable, "-c", _MAIN, *map(str, arguments)]
    return subprocess.Popen(command, **{"stdout": subprocess.PIPE, "text": True} | options)
