"""Writes the command reference from the program's own help: command_reference.py CORNU OUT.md"""

import re
import subprocess
import sys
from pathlib import Path

INTRODUCTION = """\
# Commands

`make docs` writes this page from `cornu COMMAND --help`.
[Recordings](recordings.md) explains inputs, outputs and the options that commands share.
"""


def help_of(program: str, command: str = "") -> str:
    words = [program, *command.split(), "--help"]
    return subprocess.run(words, capture_output=True, encoding="utf-8", check=True).stdout


def commands_of(program: str) -> dict[str, str]:
    """Each command's name and summary."""
    listing = help_of(program).split("Commands:\n")[1].split("\n\n")[0]
    return dict(re.findall(r"^  (\S+(?: \S+)*)  +(.*)$", listing, re.MULTILINE))


def reference(program: str) -> str:
    commands = commands_of(program)
    lines = [INTRODUCTION, "| Command | What it does |", "|---|---|"]
    for name, summary in commands.items():
        lines.append(f"| [`cornu {name}`](#cornu-{name.replace(' ', '-')}) | {summary} |")
    for name in commands:
        summary, rest = help_of(program, name).split("\n\n", 1)
        lines.append(f"\n## cornu {name}\n\n{summary}\n\n```text\n{rest}```")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(reference(sys.argv[1]), encoding="utf-8")
