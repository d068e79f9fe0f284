"""What `pip install` gives. The wheel is packed from the build at hand, to spare compiling."""

import os
import re
import subprocess
import sys

import pytest

from cornu._catalog import DESCRIPTORS
from support import BUILD, ROOT


def run(*words, cwd=None):
    clean = {k: v for k, v in os.environ.items() if k not in ("CORNU_BUILD", "PYTHONPATH")}
    done = subprocess.run(words, capture_output=True, text=True, env=clean, cwd=cwd)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """It shares only NumPy and pip with the system."""
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", "--without-pip", "--system-site-packages", folder)
    pip = [folder / "bin/python", "-m", "pip", "--disable-pip-version-check"]
    prebuilt = f"--config-settings=cmake.define.CORNU_PREBUILT={BUILD}"
    run(*pip, "install", "--no-deps", "--no-compile", prebuilt, ROOT)
    return folder


@pytest.fixture(scope="module")
def package(environment):
    return next(environment.glob("lib/*/site-packages/cornu"))


def test_python_and_the_command_do_the_main_job(environment, tmp_path):
    optics = ["--wavelength=632.8nm", "--pixel=2um", "--z=300um:600um"]
    scene = ["--size=128x128", "--count=3", "--diameter=12um", "--noise=0.01"]
    command = environment / "bin/cornu"
    run(command, "holo", "simulate", *optics, *scene, "-o", tmp_path / "in.tif")
    wanted = run(command, "holo", "detect", tmp_path / "in.tif", *optics)
    script = (
        "import cornu; cornu.write('-', "
        "cornu.holo.detect('in.tif', wavelength='632.8nm', pixel='2um', z=('300um', '600um')))"
    )
    assert run(environment / "bin/python", "-c", script, cwd=tmp_path) == wanted
    assert len(wanted.splitlines()) == 4


@pytest.mark.parametrize("program", ["libcornu.so", "cornu"])
def test_libraries_come_along_with_their_licences_and_none_under_the_gpl(package, program):
    places = dict(re.findall(r"(\S+)\.so\S* => (\S+)", run("ldd", package / "_native" / program)))
    bundled = {name for name, place in places.items() if place.startswith(str(package))}
    assert set(places) - bundled <= {"libc", "libm", "libstdc++", "libgcc_s"}
    assert "libtiff-cornu" in bundled and "libjbig-cornu" not in bundled
    for name in bundled - {"libcornu_no_jbig"}:
        assert (package / "_native/licences" / name.replace("-cornu", ".txt")).stat().st_size > 0


def test_every_operation_has_a_stub(package):
    assert (package / "py.typed").exists()
    for name in DESCRIPTORS:
        family, _, function = name.rpartition(".")
        assert f"\ndef {function}(" in (package / f"{family or '__init__'}.pyi").read_text()
