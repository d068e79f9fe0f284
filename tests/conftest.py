import functools
import signal
import subprocess

import numpy as np
import pytest

import support


def pytest_configure():
    """A shell's background job ignores Ctrl-C, and would pass that on to what the tests start."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_generate_tests(metafunc):
    """A test with an argument `device` runs once for each back end that has one."""
    marks = metafunc.definition.iter_markers("parametrize")
    if "device" in metafunc.fixturenames and not any("device" in mark.args[0] for mark in marks):
        metafunc.parametrize("device", support.available_devices())


@pytest.fixture
def cornu(tmp_path):
    """Runs the command in the test's own folder: see support.run_cornu."""
    return functools.partial(support.run_cornu, cwd=tmp_path)


@pytest.fixture(scope="session")
def devices():
    return support.available_devices()


@pytest.fixture(scope="session")
def build():
    return support.BUILD


@pytest.fixture(scope="session")
def shared():
    """The folder of outside test data, which is not part of the project."""
    if not (support.SHARED / "data").is_dir():
        pytest.skip("no test data at ../shared or $CORNU_SHARED")
    return support.SHARED


@pytest.fixture(scope="module")
def client():
    """Of a Dask cluster with two workers."""
    from distributed import Client

    from cornu.dask import local_cluster

    cluster = local_cluster(2, device="cpu")
    with cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def read(cornu, tmp_path):
    """The frames that the command reads from its arguments, as an array."""

    def read_frames(*arguments, **options):
        cornu("convert", *arguments, "-o", "frames-read.npy", **options)
        return np.load(tmp_path / "frames-read.npy")

    return read_frames


@pytest.fixture
def times(build, tmp_path):
    """The time of each frame as the library reads it, given the reader's options."""

    def frame_times(name, **options):
        words = [str(word) for pair in options.items() for word in pair]
        command = [build / "tests" / "frame_times", tmp_path / name, *words]
        done = subprocess.run(command, capture_output=True, check=True)
        found = [float(time) for time in done.stdout.split()]
        return pytest.approx(found, rel=0, abs=5e-7, nan_ok=True)

    return frame_times
