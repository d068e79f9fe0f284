"""Starts the `cornu` command of the wheel. Outside the package, it need not import NumPy."""

import os
import signal
import sys


def main() -> None:
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    command = os.path.join(os.path.dirname(__file__), "cornu", "_native", "cornu")
    os.execv(command, [command, *sys.argv[1:]])
