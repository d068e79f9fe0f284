import re
import subprocess
import sys

from support import COMMAND, ROOT


def test_the_command_reference_is_current(tmp_path):
    script = ROOT / "scripts/command_reference.py"
    subprocess.run([sys.executable, script, COMMAND, tmp_path / "commands.md"], check=True)
    current = (tmp_path / "commands.md").read_bytes() == (ROOT / "docs/commands.md").read_bytes()
    assert current, "run `make docs`"


def test_the_c_page_shows_the_examples_that_are_tested():
    shown = re.findall(r"```c\n(.*?)```", (ROOT / "docs/c-api.md").read_text(), re.S)
    assert shown == [(ROOT / "examples" / name).read_text() for name in ("detect.c", "recording.c")]


def test_links_lead_somewhere():
    links = [
        page.parent / target
        for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
        for target in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text())
    ]
    assert links
    assert [link for link in links if not link.exists()] == []
