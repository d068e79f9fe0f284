"""What `make install` gives a C programmer."""

import os
import re
import subprocess

import numpy as np
import pytest

from holograms import OPTICS, recording
from support import BUILD, ROOT, read_table


def run(*words, **environment):
    done = subprocess.run(words, capture_output=True, text=True, env={**os.environ, **environment})
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    stage = tmp_path_factory.mktemp("stage")
    options = [f"BUILD={BUILD}", "PREFIX=/opt/lab", f"DESTDIR={stage}"]
    run("make", "-C", ROOT, "--old-file=all", "install", *options)
    return stage / "opt/lab"


@pytest.fixture(scope="module")
def libraries(prefix):
    return next(prefix.rglob("libcornu.so")).parent


def test_the_command_is_installed(cornu, prefix):
    assert run(prefix / "bin/cornu", "--version") == cornu("--version").stdout


def test_the_library_has_a_soname(libraries):
    assert "[libcornu.so.0]" in run("readelf", "-d", libraries / "libcornu.so")


def test_exports_are_the_promised_ones(prefix, libraries):
    symbols = run("nm", "-D", "--defined-only", "--format=just-symbols", libraries / "libcornu.so")
    promised = (ROOT / "tests/exports.txt").read_text().split()
    headers = "".join(path.read_text() for path in (prefix / "include/cornu").iterdir())
    assert sorted(symbols.split()) == sorted(promised)
    assert sorted(re.findall(r"^CORNU_API [^(]*?(\w+)\(", headers, re.M)) == sorted(promised)


@pytest.mark.parametrize("compiler", [["cc", "-xc", "-std=c99"], ["c++", "-xc++"]])
def test_each_header_stands_alone(prefix, compiler):
    headers = sorted((prefix / "include/cornu").iterdir())
    assert len(headers) >= 7
    run(
        *compiler, "-Wall", "-pedantic", "-Werror", "-fsyntax-only", f"-I{prefix}/include", *headers
    )


def test_a_program_builds_with_pkg_config(cornu, libraries, tmp_path):
    flags = run(
        "pkg-config", "--cflags", "--libs", "cornu", PKG_CONFIG_PATH=libraries / "pkgconfig"
    )
    run("cc", ROOT / "examples/detect.c", *flags.split(), "-o", tmp_path / "detect")
    np.save(tmp_path / "in.npy", recording(2))
    arguments = [tmp_path / "in.npy", "632.8nm", "2um", "100um:700um"]
    found = np.loadtxt(run(tmp_path / "detect", *arguments, LD_LIBRARY_PATH=libraries).splitlines())
    table = read_table(cornu("holo", "detect", "in.npy", *OPTICS, "--z", arguments[3]).stdout)
    assert len(found) >= 2
    assert found == pytest.approx(np.c_[table["x_um"], table["y_um"], table["z_um"]], abs=0.01)


def test_a_program_builds_with_cmake(cornu, prefix, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\nproject(user C)\nfind_package(cornu 0.1 REQUIRED)\n"
        f'add_executable(recording "{ROOT}/examples/recording.c")\n'
        "target_link_libraries(recording PRIVATE cornu::cornu)\n"
    )
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path / "build")
    np.save(tmp_path / "in.npy", recording(2))
    cornu("holo", "detect", "in.npy", *OPTICS, "--z", "100um:700um", "-o", "a.csv")
    files = [tmp_path / name for name in ("in.npy", "a.csv.json", "b.csv")]
    assert run(tmp_path / "build/recording", *files) == "2 frames, 0 skipped\n"
    assert (tmp_path / "b.csv").read_text() == (tmp_path / "a.csv").read_text()
