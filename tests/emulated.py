"""Another platform's command, against this one's. scripts/cross.sh runs these."""

import contextlib
import json
import os
import signal
import subprocess
import time
import urllib.error
import urllib.request
import zipfile
from pathlib import Path

import numpy as np
import pytest

from support import ROOT, read_table

IS_WINDOWS = os.environ["CORNU_PLATFORM"] == "windows"
BUILD = Path(os.environ["CORNU_CROSS_BUILD"])
FOREIGN = (
    ["wine", BUILD / "cornu.exe"]
    if IS_WINDOWS
    else ["qemu-aarch64", "-L", BUILD / "sysroot", BUILD / "cornu"]
)
OPTICS = ["--wavelength", "632.8nm", "--pixel", "5um", "--z", "1mm:2mm"]
SCENE = ["--size", "64x64", "--count", 2, "--diameter", "20um", "--noise", 0.005]
on_windows = pytest.mark.skipif(not IS_WINDOWS, reason="for Windows")


@pytest.fixture
def start(tmp_path):
    with contextlib.ExitStack() as running:

        def started(*arguments, **environment):
            child = subprocess.Popen(
                [*FOREIGN, *map(str, arguments)],
                cwd=tmp_path,
                env={**os.environ, "CORNU_DEVICE": "cpu", **environment},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
            running.enter_context(child)
            running.callback(child.kill)
            return child

        yield started


@pytest.fixture
def foreign(start):
    """Gives what the command wrote to its two streams."""

    def run(*arguments, status=0, stdin=b"", **environment):
        child = start(*arguments, **environment)
        output, messages = child.communicate(stdin, timeout=900)
        assert child.returncode == status, messages
        return output.decode(), messages.decode()

    return run


def assert_same_particles(got, wanted, count):
    """To within a twentieth of each standard error."""
    got, wanted = read_table(got), read_table(wanted)
    assert len(got["z_um"]) == len(wanted["z_um"]) >= count
    for name in ("x", "y", "z", "diameter"):
        difference = np.abs(got[f"{name}_um"] - wanted[f"{name}_um"])
        assert np.all(difference <= 0.05 * wanted[f"{name}_error_um"])


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_the_vector_paths_are_used(cornu, foreign):
    def vectors(listing):
        return json.loads(listing)[-1]["name"].rpartition("(")[2]

    wanted = vectors(cornu("devices", "--json").stdout) if IS_WINDOWS else "NEON)"
    assert vectors(foreign("devices", "--json")[0]) == wanted


def test_a_simulated_hologram_gives_the_same_particles(cornu, foreign):
    foreign("holo", "simulate", *OPTICS, *SCENE, "-o", "h.png")
    detect = ["holo", "detect", "h.png", *OPTICS, "--device", "cpu"]
    assert_same_particles(foreign(*detect)[0], cornu(*detect).stdout, 2)


def test_an_archive_holds_its_table_and_pictures(cornu, foreign, tmp_path):
    cornu("holo", "simulate", *OPTICS, *SCENE, "--device", "cpu", "-o", "h.png")
    foreign("holo", "detect", "h.png", *OPTICS, "--method", "quick", "-o", "größe.zip")
    with zipfile.ZipFile(tmp_path / "größe.zip") as archive:
        assert archive.testzip() is None
        _, _, *rows = archive.read("ecotaxa_größe.tsv").decode().splitlines()
        assert rows
        assert [row.split("\t")[0] for row in rows] == archive.namelist()[:-1]


def test_the_recorded_droplets_give_the_same_particles(cornu, foreign, shared):
    folder = shared / "data/holo/recorded/droplets"
    detect = ["holo", "detect", folder / "frame001.png", "--background", folder / "background.png"]
    detect += ["--wavelength", "632.8nm", "--pixel", "10um", "--z", "80mm:180mm", "--device", "cpu"]
    # qemu would take a quarter of an hour over the full fit.
    detect += [] if IS_WINDOWS else ["--method", "quick", "--roi", "256,256,448,448"]
    assert_same_particles(foreign(*detect)[0], cornu(*detect).stdout, 31 if IS_WINDOWS else 3)


@pytest.mark.parametrize("extension", ["tif", "png", "npy"])
def test_files_in_any_script_are_written_and_found(cornu, foreign, tmp_path, extension):
    frames = np.random.default_rng(1).integers(0, 65536, (3, 9, 11), np.uint16)
    (tmp_path / "größe 粒子").mkdir()
    folder = "größe 粒子" + ("\\" if IS_WINDOWS else "/")
    raw = ["-", "--raw", "11x9:Mono16"]
    foreign("convert", *raw, "-o", f"{folder}µ%d.{extension}", stdin=frames.tobytes())
    assert sorted(os.listdir(tmp_path / "größe 粒子")) == [f"µ{i}.{extension}" for i in range(3)]
    (tmp_path / "list.txt").write_text("".join(f"{folder}µ{i}.{extension}\r\n" for i in range(3)))
    for source in (folder, f"gr*粒子/µ?.{extension}", "@list.txt"):
        foreign("convert", source, "-o", "back.npy")
        assert np.array_equal(np.load(tmp_path / "back.npy"), frames)
    assert "größe.tif: No such file" in foreign("info", "größe.tif", status=1)[1]
    own = f"{folder}µ0.{extension}"
    assert "would replace" in foreign("convert", folder, "-o", own, status=2)[1]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_broken_run_leaves_the_old_file_and_resumes(start, foreign, tmp_path, stop):
    np.save(tmp_path / "in.npy", np.random.default_rng(1).integers(90, 110, (40, 64, 64), np.uint8))
    planes = "2mm:4mm:5um" if IS_WINDOWS else "2mm:4mm:500um"
    command = ["holo", "reconstruct", "in.npy", *OPTICS[:4], "--z", planes, "--kind", "minimum"]
    (tmp_path / "out.npy").write_text("old")
    resume = tmp_path / "out.npy.resume"
    child = start(*command, "--resume", "-o", "out.npy")
    wait_until(lambda: resume.exists() and resume.stat().st_size > 40_000)
    child.send_signal(stop)
    assert (b"interrupted" in child.communicate()[1]) == (stop == signal.SIGINT)
    assert child.returncode != 0
    assert (tmp_path / "out.npy").read_text() == "old"
    wait_until(lambda: sorted(os.listdir(tmp_path)) == ["in.npy", "out.npy", "out.npy.resume"])
    assert "resuming at frame" in foreign(*command, "--resume", "-o", "out.npy")[1]
    foreign(*command, "-o", "whole.npy")
    assert (tmp_path / "out.npy").read_bytes() == (tmp_path / "whole.npy").read_bytes()
    assert not resume.exists()


HOLDER = """
#include <stdio.h>
#include <windows.h>
int main(int count, char **words) {
    HANDLE file = CreateFileA(words[1], GENERIC_READ, FILE_SHARE_READ, 0, OPEN_EXISTING, 0, 0);
    puts(file == INVALID_HANDLE_VALUE ? "failed" : "held");
    fflush(stdout);
    return getchar();
}
"""


@pytest.fixture
def hold(tmp_path):
    """Opens a file as a spreadsheet does, until the test ends."""
    compiler = ["x86_64-w64-mingw32-gcc", "-xc", "-", "-o", tmp_path / "hold.exe"]
    subprocess.run(compiler, input=HOLDER.encode(), check=True)
    with contextlib.ExitStack() as holders:

        def held(name):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            holder = subprocess.Popen(["wine", "hold.exe", name], cwd=tmp_path, **pipes)
            holders.enter_context(holder)
            holders.callback(holder.stdin.close)
            assert holder.stdout.readline().strip() == b"held"

        yield held


@on_windows
def test_a_file_that_another_program_holds_costs_no_data(start, foreign, hold, tmp_path):
    raw = ["convert", "-", "--raw", "4x3:Mono8", "-o"]
    foreign(*raw, "f%d.npy", stdin=bytes(36))
    hold("f1.npy")
    assert "another program" in foreign(*raw, "f%d.npy", stdin=b"1" * 24, status=1)[1]
    assert not any(np.load(tmp_path / f"f{number}.npy").any() for number in range(3))

    (tmp_path / "live.npy").write_text("old")
    child = start("convert", "-", "--raw", "512x512:Mono8", "-o", "live.npy")
    child.stdin.write(b"1" * 512 * 512 * 40)
    hold("live.npy")
    assert b"new1-live.npy" in child.communicate()[1]
    assert (child.returncode, (tmp_path / "live.npy").read_text()) == (1, "old")
    assert np.load(tmp_path / "new1-live.npy").shape == (40, 512, 512)


@on_windows
def test_names_mean_what_they_do_to_windows(foreign, tmp_path):
    (tmp_path / "run [1]").mkdir()
    for number in range(3):
        np.save(tmp_path / "run [1]" / f"Ä{number}.npy", np.full((3, 4), number, np.uint8))
    words = ["convert", "run [1]\\*.NPY", "-o"]
    assert "would replace" in foreign(*words, "run [1]\\ä%d.NPY", status=2)[1]
    foreign(*words, "aux.npy", status=1)
    folder = "\\\\?\\Z:" + str(tmp_path).replace("/", "\\")
    for source in ("\\run [1]", "\\run [1]\\*.npy"):
        foreign("convert", folder + source, "-o", folder + "\\all.npy")
        assert np.load(tmp_path / "all.npy")[:, 0, 0].tolist() == [0, 1, 2]


@on_windows
def test_the_cuda_driver_is_loaded_by_its_windows_name(foreign):
    mock = {"WINEPATH": f"Z:{BUILD}/tests/mock_cuda", "MOCK_SM": "52,90"}
    rows = json.loads(foreign("devices", "--json", **mock)[0])
    if "no CUDA kernels" in (rows[0]["note"] or ""):
        pytest.skip("this build has no CUDA kernels")
    assert "too old a card" in rows[0]["note"]
    assert (rows[1]["name"], rows[1]["available"]) == ("Mock sm_90", True)


@on_windows
def test_opencl_computes_through_its_windows_name(cornu, foreign, tmp_path):
    """Wine passes OpenCL.dll's calls on to this system's PoCL."""
    cornu("holo", "simulate", *OPTICS, *SCENE, "--device", "cpu", "-o", "h.png")
    cornu("filter", "sobel", "h.png", "-o", "wanted.npy", "--device", "cpu")
    foreign("filter", "sobel", "h.png", "-o", "got.npy", "--device", "opencl")
    assert (tmp_path / "got.npy").read_bytes() == (tmp_path / "wanted.npy").read_bytes()


@on_windows
def test_the_editor_serves_saves_and_keeps_to_its_folder(start, tmp_path):
    (tmp_path / "größe").mkdir()
    editor = start("edit", "--no-browser")
    address = editor.stdout.readline().decode().strip()
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(route, **request):
        headers = {"Content-Type": "application/json"}
        sent = urllib.request.Request(address + route, json.dumps(request).encode(), headers)
        return json.load(direct.open(sent, timeout=60))

    assert direct.open(address).read() == (ROOT / "apps/editor/page/index.html").read_bytes()
    assert ask("list", path="")["folders"] == ["größe"]
    flow = (ROOT / "examples/centre-point.json").read_text()
    assert ask("save", path="größe\\µ.json", text=flow)["path"] == "größe/µ.json"
    assert json.loads(ask("read", path="größe/µ.json")["text"]) == json.loads(flow)
    for outside in ("..", "größe\\..\\..", "C:\\", "C:windows", "\\"):
        with pytest.raises(urllib.error.HTTPError, match="403"):
            ask("list", path=outside)
    editor.send_signal(signal.SIGINT)
    assert editor.wait(60) == 0
