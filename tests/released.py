"""What `make dist` packs, from the builds at hand. scripts/cross.sh runs these."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from macros import run_macro
from support import BUILD, ROOT, read_table, run_cornu

OPTICS = ["--wavelength=632.8nm", "--pixel=2um", "--z=300um:600um"]


def run(*words, cwd=None):
    clean = {k: v for k, v in os.environ.items() if k not in ("CORNU_BUILD", "PYTHONPATH")}
    environment = {**clean, "CORNU_DEVICE": "cpu", "PYTHON": sys.executable}
    done = subprocess.run(words, capture_output=True, text=True, env=environment, cwd=cwd)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """Finds a file of the release by a pattern."""
    folder = tmp_path_factory.mktemp("dist")
    run(ROOT / "scripts/pack.sh", BUILD, os.environ["CORNU_CROSS_BUILD"], folder)
    return lambda pattern: next(folder.glob(pattern))


@pytest.fixture
def table(tmp_path):
    """Of h.tif, which it makes."""
    scene = ["--size=128x128", "--count=3", "--diameter=12um", "--noise=0.01", "--device=cpu"]
    run_cornu("holo", "simulate", *OPTICS, *scene, "-o", "h.tif", cwd=tmp_path)
    found = run_cornu("holo", "detect", "h.tif", *OPTICS, "--device=cpu", cwd=tmp_path).stdout
    assert len(found.splitlines()) == 4
    return found


def assert_same_depths(got, wanted):
    assert read_table(got)["z_um"] == pytest.approx(read_table(wanted)["z_um"], abs=0.01)


def test_the_manylinux_wheel_does_the_main_job_in_a_clean_environment(released, table, tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "clean")
    run(tmp_path / "clean/bin/pip", "install", "--no-compile", released("*manylinux*.whl"))
    script = (
        "import cornu; cornu.write('-', "
        "cornu.holo.detect('h.tif', wavelength='632.8nm', pixel='2um', z=('300um', '600um')))"
    )
    assert run(tmp_path / "clean/bin/python", "-c", script, cwd=tmp_path) == table


@pytest.mark.parametrize("package", ["*windows.zip", "*win_amd64.whl"])
def test_the_windows_packages_need_nothing_else(released, table, tmp_path, package):
    zipfile.ZipFile(released(package)).extractall(tmp_path)
    (command,) = tmp_path.rglob("cornu.exe")
    assert_same_depths(
        run("wine", command, "holo", "detect", "h.tif", *OPTICS, cwd=tmp_path), table
    )
    assert not list(tmp_path.rglob("*.so*"))
    for name in ("libcornu.dll", "libmicrohttpd-12.dll"):
        headers = run("x86_64-w64-mingw32-objdump", "-p", command.parent / name)
        needs = {line.split()[-1].lower() for line in headers.splitlines() if "DLL Name" in line}
        own = {"advapi32", "bcrypt", "kernel32", "msvcrt", "shell32", "ws2_32"}
        assert "kernel32.dll" in needs and needs <= {f"{each}.dll" for each in own}
    assert {"tiff.txt", "libmicrohttpd-source.tar.xz"} <= set(
        os.listdir(command.parent / "licences")
    )


def test_the_jar_brings_its_libraries_for_both_systems(released, table, tmp_path):
    (tmp_path / "plugins").mkdir()
    shutil.copy(released("Cornu_.jar"), tmp_path / "plugins")
    assert "cornu/cornu_jni.dll" in zipfile.ZipFile(released("Cornu_.jar")).namelist()
    (tmp_path / "detect.ijm").write_text("""
        open(getArgument() + "/h.tif");
        run("Cornu Holo Detect...", "wavelength=632.8nm pixel=2um z=300um:600um device=cpu");
        saveAs("Results", getArgument() + "/found.csv");
    """)
    loaded = run_macro(tmp_path, tmp_path / "detect.ijm", {"LD_DEBUG": "files"})
    assert "libtiff-cornu" in loaded and "libtiff.so" not in loaded
    assert_same_depths(tmp_path / "found.csv", table)
