"""Running Debian's ImageJ with the plugin, under Xvfb."""

import os
import shutil
import subprocess

import numpy as np
import pytest

from support import BUILD

PLUGIN = BUILD / "Cornu_.jar"
IMAGEJ = "/usr/share/java/ij.jar"
IMGLIB2 = "/usr/share/java/imglib2.jar"
QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]


def install_plugin(home):
    if not PLUGIN.exists() or not shutil.which("xvfb-run"):
        pytest.skip("needs `make imagej` and Xvfb")
    (home / "plugins").mkdir()
    return shutil.copy(PLUGIN, home / "plugins")


def java(home, *arguments, env):
    command = [
        "xvfb-run",
        "--auto-servernum",
        "java",
        *QUICK_START,
        f"-Duser.home={home}",
        f"-Dplugins.dir={home}",
        *arguments,
    ]
    # An error in a macro waits in a dialog. Unlike Python, timeout ends the whole group.
    done = subprocess.run(
        ["timeout", "120", *map(str, command)],
        cwd=home,
        env={**os.environ, **env},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def run_macro(home, macro, env):
    """The macro's argument is the folder."""
    return java(home, "-cp", IMAGEJ, "ij.ImageJ", "-batch", macro, home, env=env)


def assert_same_table(table, expected):
    # ImageJ numbers the rows of Results, in a column without a name.
    names = [name for name in expected if name.strip()]
    assert [name for name in table if name.strip()] == names
    for name in names:
        if expected[name].dtype.kind == "U":
            assert list(table[name]) == list(expected[name])
        else:
            np.testing.assert_allclose(table[name], expected[name], 1e-5, 1e-5, err_msg=name)
