"""--resume ends with the table of an unbroken run, whatever the break."""

import json
import resource
import signal
import subprocess
import time

import numpy as np
import pytest

from holograms import DETECT, cut_short, files_in, recording, save_frames
from recordings import resume_record
from support import COMMAND, run_cornu

FRAMES = 100
RUN = [*DETECT, "--background", "median:5", "--device", "cpu", "--threads", "1"]
RESUME = ["--resume", "-o", "out.csv"]


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    folder = save_frames(tmp_path_factory.mktemp("resume") / "frames", recording(FRAMES))
    cut_short(folder / "frame2.png")
    return folder


@pytest.fixture(scope="module")
def unbroken(frames):
    return run_cornu(*RUN, frames, status=3).stdout


def run_out_of_space(folder, *words, limit=5000):
    done = subprocess.run(
        [COMMAND, *RUN, *words, *RESUME],
        cwd=folder,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert done.returncode == 1
    assert b"too large" in done.stderr
    return folder / "out.csv.resume"


def finish(cornu, folder, frames, unbroken):
    assert files_in(folder) == ["out.csv.resume"]
    done = cornu(*RUN, frames, *RESUME, status=3)
    assert "frame 2 skipped" in done.stderr
    assert (folder / "out.csv").read_text() == unbroken
    assert json.loads((folder / "out.csv.json").read_text())["frames"] == FRAMES
    assert files_in(folder) == ["out.csv", "out.csv.json"]
    return int(done.stderr.split("resuming at frame ")[1].split()[0])


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_after_a_signal(cornu, frames, unbroken, tmp_path, stop):
    journal = tmp_path / "out.csv.resume"
    with subprocess.Popen([COMMAND, *RUN, frames, *RESUME], cwd=tmp_path) as run:
        while run.poll() is None and (not journal.exists() or journal.stat().st_size < 3000):
            time.sleep(0.001)
        run.send_signal(signal.SIGSTOP)
        assert "another run" in cornu(*RUN, frames, *RESUME, status=1).stderr
        run.send_signal(stop)
        run.send_signal(signal.SIGCONT)
        assert run.wait() == -stop
    assert finish(cornu, tmp_path, frames, unbroken) > 2


def test_after_a_full_disk_twice(cornu, frames, unbroken, tmp_path):
    run_out_of_space(tmp_path, frames)
    run_out_of_space(tmp_path, frames, limit=30001)
    assert finish(cornu, tmp_path, frames, unbroken) > 30


def test_after_a_power_cut_garbled_the_end(cornu, frames, unbroken, tmp_path):
    journal = run_out_of_space(tmp_path, frames)
    content = journal.read_bytes()
    journal.write_bytes(content[:3000] + bytes(100) + content[3100:])
    finish(cornu, tmp_path, frames, unbroken)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (["--index", "1.33"], "index has changed from its default to 1.33"),
        (["--pixel", "2.1um"], "pixel has changed from 2um to 2.1um"),
        (["--background", "none"], "background has changed"),
        (["--frames", "5:"], "frames has changed"),
        (["more.npy"], "input has changed"),
    ],
)
def test_a_change_is_refused(cornu, frames, tmp_path, change, cause):
    np.save(tmp_path / "more.npy", recording(1))
    journal = run_out_of_space(tmp_path, frames)
    before = journal.read_bytes()
    assert cause in cornu(*RUN, frames, *RESUME, *change, status=2).stderr
    assert journal.read_bytes() == before


def test_another_spelling_is_no_change(cornu, frames, tmp_path):
    run_out_of_space(tmp_path, frames, "--frames", ":30")
    same = ["--frames", ":30", "--pixel", "2000nm", "--index", "1.0", "--threads", "2"]
    assert "resuming" in cornu(*RUN, frames, *RESUME, *same, status=3).stderr


def test_a_resume_file_of_version_1_opens(cornu, frames, tmp_path):
    journal = run_out_of_space(tmp_path, frames, "--frames", ":30")
    first_line = json.loads(journal.read_bytes().split(b"\n")[0])
    assert (first_line["format"], first_line["format_version"]) == ("cornu-resume", 1)

    def store(**changes):
        journal.write_bytes(
            json.dumps(first_line | changes).encode() + b"\n" + resume_record(2, 0, b"why")
        )

    store(format_version=2)
    assert "later release" in cornu(*RUN, frames, "--frames", ":30", *RESUME, status=1).stderr
    store(version="0.0.1")
    done = cornu(*RUN, frames, "--frames", ":30", *RESUME, status=3)
    assert "done with version 0.0.1" in done.stderr
    assert "frame 0 skipped: why" in done.stderr


def test_a_foreign_file_is_left_alone(cornu, frames, tmp_path):
    (tmp_path / "out.csv.resume").write_text("my notes")
    assert "not a resume file" in cornu(*RUN, frames, *RESUME, status=1).stderr
    assert (tmp_path / "out.csv.resume").read_text() == "my notes"


def test_what_cannot_be_resumed(cornu, frames, tmp_path):
    assert "output file" in cornu(*RUN, frames, "--resume", status=2).stderr
    assert "pipe" in cornu(*RUN, "-", "--raw", "8x8:Mono8", *RESUME, status=2).stderr
    cornu(*RUN, frames, *RESUME, "--background", "median:2", status=2)
    assert files_in(tmp_path) == []
