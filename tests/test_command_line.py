"""Help, flags, the sidecar and what a mistake gets."""

import json
import os
import re
import shlex
import subprocess

import numpy as np
import pytest

from holograms import DETECT, OPTICS, RECONSTRUCT, cut_short, files_in, recording, save_frames
from support import COMMAND, ROOT, read_table


@pytest.fixture
def frames(tmp_path):
    return save_frames(tmp_path / "frames", recording(3))


def command_names(cornu):
    listing = cornu("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return [re.split("  +", line.strip())[0] for line in listing.splitlines()]


def test_version(cornu):
    declared = re.search(r"cornu VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
    assert cornu("--version").stdout == f"cornu {declared}\n"


def test_every_command_has_an_example_whose_flags_are_accepted(cornu, tmp_path):
    (tmp_path / "setup.json").write_text("{}")  # a flag that names a file reads it at once
    names = command_names(cornu)
    assert {"devices", "info", "convert", "holo detect", "holo reconstruct"} <= set(names)
    for name in names:
        examples = re.split(r"\nExamples?:\n", cornu(*name.split(), "--help").stdout)[1]
        assert f"cornu {name}" in examples
        for line in examples.splitlines():
            words = shlex.split(line.split("|")[-1])
            # Flags are judged in order, so only a sound example gets as far as the last.
            assert cornu(*words[1:], "--no-such-flag", status=2).stderr.count("--no-such-flag")


def test_no_command_is_wrong_usage(cornu):
    assert "holo detect" in cornu(status=2).stderr
    assert "convert" not in cornu("holo", "--help").stdout


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        (["devcies"], "'devices'"),
        (["detect", "a.png"], "'holo detect'"),
        (["holo", "detct"], "'holo detect'"),
        (["hollo", "detect"], "'holo detect'"),
        (["holo", "detect", "--wavelenght=1um"], "--wavelength"),
        (["holo", "detect", "--pixel-size", "1um"], "--pixel"),
        (["holo", "detect", "-z", "1um"], "--z"),
    ],
)
def test_a_slip_gets_a_suggestion(cornu, words, meant):
    assert f"did you mean {meant}?" in cornu(*words, status=2).stderr


def test_devices(cornu):
    rows = json.loads(cornu("devices", "--json").stdout)
    assert {row["device"].split(":")[0] for row in rows} == {"cpu", "cuda", "opencl"}
    text = cornu("devices").stdout
    for row in rows:
        assert row["memory_bytes"] > 0 if row["available"] else row["note"] in text


def test_info_sums_up_files(cornu, frames, tmp_path):
    summary = json.loads(cornu("info", frames, "--json").stdout)
    wanted = {"frames": 3, "height": 96, "width": 96, "channels": 1, "dtype": "uint16"}
    assert wanted.items() <= summary.items()
    assert json.loads(cornu("info", frames, "--json", "--frames", "1:").stdout)["frames"] == 2
    np.save(tmp_path / "other.npy", np.zeros((2, 5, 96), np.uint16))
    mixed = json.loads(cornu("info", frames, "other.npy", "--json").stdout)
    assert (mixed["frames"], mixed["height"], mixed["width"]) == (5, None, 96)
    assert "other.npy: 2 frames of 96x5 uint16" in cornu("info", frames, "other.npy").stdout


def test_forms_of_a_flag_agree(cornu, frames, tmp_path):
    common = ["holo", "reconstruct", frames, *OPTICS]
    cornu(*common, "--z", "-0.2mm:200um:100um", "-o", "a.npy")
    cornu(*common, "--z=-200µm:200um:100um", "--no-profile", "--output=b.npy")
    assert np.load(tmp_path / "a.npy").shape == (15, 96, 96)
    assert (tmp_path / "a.npy").read_bytes() == (tmp_path / "b.npy").read_bytes()


def test_a_table_goes_to_standard_output(cornu, frames, tmp_path):
    printed = cornu(*DETECT, frames).stdout
    assert printed.startswith("frame,x_um,y_um,z_um,diameter_um")
    assert files_in(tmp_path) == ["frames"]
    assert cornu(*DETECT, frames, "-o", "out.csv").stdout == ""
    assert (tmp_path / "out.csv").read_text() == printed


MISTAKES = [
    (["--wavelength", "632.8"], 2, "--wavelength: '632.8' lacks a unit"),
    (["--wavelength", "632.8um"], 2, "implausible"),
    (["--z", "2mm:1mm"], 2, "reversed"),
    (["--z"], 2, "--z needs a value"),
    (["--frames", "2:1"], 2, "holds no frame"),
    (["--frames", "-1:"], 2, "not a range"),
    (["--frames", "3:"], 2, "the last is 2"),
    (["--threads", "0"], 2, "--threads"),
    (["--device", "gpu"], 2, "gpu"),
    (["--device", "cuda:99"], 1, "cuda:99"),
    (["--device", "cpu,opencl:99"], 1, "opencl:99"),
    (["--memory", "10kB"], 1, "memory"),
    (["--background", "small.npy"], 1, "background"),
    (["--background", "absent.png"], 1, "absent.png: No such file"),
    (["--z", "0:5mm:1mm", "--background", "small.npy"], 1, "background"),
    (["--background", "mean"], 1, "give a file, median"),
    (["--background", "median:2"], 2, "from 3 to 255"),
    (["--config", "small.npy"], 1, "not valid JSON"),
    (["absent.png"], 1, "absent.png: No such file"),
    (["absent*.png"], 1, "no file matches"),
    (["small.npy", "--background", "median"], 1, "must be alike"),
    (["-o", "out.tif"], 2, "a table"),
    (["-o", "absent/out.csv"], 1, "absent/out.csv"),
]


@pytest.mark.parametrize(("extra", "status", "cause"), MISTAKES)
def test_a_mistake_gets_one_line_and_changes_nothing(cornu, frames, tmp_path, extra, status, cause):
    np.save(tmp_path / "small.npy", np.ones((8, 8), np.uint16))
    (tmp_path / "out.csv").write_text("earlier")
    done = cornu(*DETECT, frames, "-o", "out.csv", *extra, status=status)
    assert cause in done.stderr
    assert done.stderr.count("\n") == 1
    assert files_in(tmp_path) == ["frames", "out.csv", "small.npy"]
    assert (tmp_path / "out.csv").read_text() == "earlier"


def test_what_is_missing_is_named(cornu, frames):
    assert "--z" in cornu("holo", "detect", frames, *OPTICS, status=2).stderr
    assert "no input" in cornu(*DETECT, status=2).stderr
    assert "-o out.tif" in cornu(*RECONSTRUCT, frames, status=2).stderr


def test_a_truncated_image_fails(cornu, frames, tmp_path):
    cut_short(frames / "frame0.png")
    done = cornu(*DETECT, frames / "frame0.png", "-o", "out.csv", status=1)
    assert "frame0.png" in done.stderr
    assert done.stderr.count("\n") == 1
    assert files_in(tmp_path) == ["frames"]


@pytest.mark.parametrize(
    "words",
    [
        ["convert", "frames/frame1.png", "-o", "frames/../frames/frame1.png"],
        ["convert", "frames", "-o", "link.png"],
        ["convert", "frames", "--frames", "1:", "-o", "frames/frame%d.png"],
        [*RECONSTRUCT, "frames/frame0.png", "--dark", "frames/frame1.png", "-o", "link.png"],
    ],
)
def test_an_output_never_replaces_an_input(cornu, frames, tmp_path, words):
    (tmp_path / "link.png").symlink_to(frames / "frame1.png")
    before = [path.read_bytes() for path in sorted(frames.iterdir())]
    assert "would replace the input" in cornu(*words, status=2).stderr
    assert [path.read_bytes() for path in sorted(frames.iterdir())] == before


def test_a_full_standard_output_is_a_failure(frames):
    for words in (["info", frames], [*DETECT, frames]):
        with open("/dev/full", "w") as full:
            done = subprocess.run([COMMAND, *words], stdout=full, stderr=subprocess.PIPE)
        assert done.returncode == 1
        assert b"No space left" in done.stderr


def test_the_sidecar_repeats_a_run(cornu, frames, tmp_path):
    np.save(tmp_path / "beam.npy", np.full((96, 96), 1000, np.uint16))
    cornu(*DETECT, frames, "--background", "beam.npy", "--device", "cpu", "-o", "a.csv")
    sidecar = json.loads((tmp_path / "a.csv.json").read_text())
    assert (sidecar["format_version"], sidecar["device"], sidecar["frames"]) == (1, "cpu", 3)
    assert set(sidecar["chosen"]) == {"wavelength", "pixel", "z", "method", "background"}
    assert sidecar["parameters"]["index"] == "1"
    assert sidecar["parameters"]["threshold"] != "auto"

    again = ["holo", "detect", ".", "--config", "../a.csv.json", "--device", "cpu"]
    assert cornu(*again, cwd=frames).stdout == (tmp_path / "a.csv").read_text()
    deeper = read_table(cornu("holo", "detect", "--index", "1.2", *again[2:], cwd=frames).stdout)
    assert deeper["z_um"] == pytest.approx(1.2 * read_table(tmp_path / "a.csv")["z_um"], abs=30)


def test_a_parameter_file_of_version_1_opens(cornu, frames, tmp_path):
    chosen = {"wavelength": "632.8nm", "pixel": "2um", "z": "1um:2um", "index": 1}
    stored = {"format": "cornu-parameters", "format_version": 1, "operation": "holo.detect"}
    path = tmp_path / "stored.json"
    path.write_text(json.dumps({**stored, "chosen": chosen}), encoding="utf-8-sig")
    flags_win = cornu("holo", "detect", frames, *DETECT[6:], "--config", path)
    assert flags_win.stdout == cornu(*DETECT, frames).stdout
    assert "not of holo.reconstruct" in cornu(*RECONSTRUCT, "--config", path, status=2).stderr
    path.write_text(json.dumps({**stored, "format_version": 2}))
    assert "later release" in cornu(*DETECT, frames, "--config", path, status=1).stderr


def test_a_name_that_is_not_utf8_is_recorded(cornu, frames, tmp_path):
    name = os.fsdecode(b"5\xb5m.png")
    (frames / "frame0.png").rename(tmp_path / name)
    cornu(*DETECT, name, "-o", "out.csv")
    assert json.loads((tmp_path / "out.csv.json").read_text())["inputs"] == ["5?m.png"]
    assert json.loads(cornu("info", name, "--json").stdout)["files"][0]["file"] == "5?m.png"


def test_a_profile_goes_to_standard_error(cornu, frames):
    plain = cornu(*DETECT, frames)
    assert "time_ms" not in plain.stderr
    for done in (
        cornu(*DETECT, frames, "--profile"),
        cornu(*DETECT, frames, env={"CORNU_PROFILE": "1"}),
    ):
        assert done.stdout == plain.stdout
        assert "(total)" in done.stderr
