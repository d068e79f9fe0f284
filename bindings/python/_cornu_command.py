"""Starts the `cornu` command of the wheel. Outside the package, it need not import NumPy."""

import os
import signal
import sys


def main() -> None:
    command = os.path.join(os.path.dirname(__file__), "cornu", "_native", "cornu")
    if sys.platform == "win32":
        # There is no exec here, so this process waits, and leaves Ctrl-C to the command.
        import subprocess

        signal.signal(signal.SIGINT, signal.SIG_IGN)
        sys.exit(subprocess.call([f"{command}.exe", *sys.argv[1:]]))
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(command, [command, *sys.argv[1:]])
