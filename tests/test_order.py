"""Files come in the order that their owner means, and a gap among them stays a gap."""

import json
import pickle

import numpy as np
import pytest
import tifffile

import cornu as package
import flows
import recordings
from holograms import DETECT, recording
from support import read_table


def save(folder, names):
    """Each frame holds its place among the names."""
    for place, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        np.save(folder / f"{name}.npy", np.full((2, 3), place, "u1"))


@pytest.mark.parametrize(
    "names",
    [
        "t0.05 t0.1 t0.15 t0.2 t0.25",
        "t0,05s t0,1s t0,15s t1s t1,5s t10s",
        "t0.0 t5e-05 t0.0001 t0.00015",
        "a1.8 a1.9 a1.10 a1.11 a2.1",
        "2024.1.5 2024.1.15 2024.2.1 2024.11.1",
        "img-000003 img-000002 img-000001 img000000 img000001",
        "z-1.5um z-0.5um z+0.5um z+1.5um",
        "img_-3 img_-2 img_-1",
        "img--2 img--1 img-0 img-1",
        "run run-1 run-2 run-3 run-4",
        "cam-1 cam-2 cam3",
        "2024-01-31_b 2024-02-01_a 2024-12-01_a",
        "i_30-12-2025 i_31-12-2025 i_01-01-2026 i_2-1-2026",
        "i_12.31.2025 i_01.01.2026 i_01.02.2026 i_02.01.2026",
        "i_11-01-2026 i_12-01-2026 i_01-02-2026",
        "s_12-00-01AM s_9-59-58.5AM s_11-59-59AM s_12-00-00PM s_01-00-00PM",
        "1-9-2026_11.59.59_pm 1-10-2026_12.00.00_am 1-10-2026_1.00.00_am",
        "a1-1 a1-2 a1-10 A2-1",
        "t1700000000000000001 t1700000000000000002 t1700000000000000011",
        "t120058 t120059 t120100 t120101",
        "t120059700 t120059800 t120059900 t120100000 t120100100",
        "t0.000 t0.033 t0.067 t0.100 t0.133 t0.167 t0.200",
        "IMG_1003 IMG_1010 IMG_1023",
        "e1ms e2ms e3ms e5ms",
        "f0 f10 f20 f30",
        "t500ms t900ms t1s t1.5s t2min",
        "z_-1mm z_-200um z_750um z_1mm_b",
    ],
)
def test_numbers_in_names(cornu, tmp_path, names):
    save(tmp_path / "in", names.split())
    assert cornu("convert", "in", "-o", "out.npy").stderr == ""
    assert list(np.load(tmp_path / "out.npy")[:, 0, 0]) == list(range(len(names.split())))


def test_the_files_own_times_turn_a_dash_into_a_sign(read, tmp_path):
    for number in 1, 2, 3:
        image = np.full((2, 32), 3 - number, "u2")
        image[0, :14] = list(bytes.fromhex(f"0000000720240229235958{9 - number}00000"))
        (tmp_path / f"img-{number}.b16").write_bytes(recordings.b16(image))
    assert list(read("img-*")[:, 1, 0]) == [0, 1, 2]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_list_gives_any_order(cornu, read, tmp_path, encoding):
    save(tmp_path / "day", ["f/4", "f/µ 1", "f/2"])
    text = '# best first\r\nf/4.npy\r\n\r\n"f/µ 1.npy" \r\nday/f/2.npy\r\nf/4.npy'
    (tmp_path / "day/list.txt").write_bytes(text.encode(encoding))
    assert list(read("@day/list.txt")[:, 0, 0]) == [0, 1, 2, 0]
    done = cornu("convert", "@day/list.txt", "--format=npy", "-o", "day/list.txt", status=2)
    assert "would replace" in done.stderr


def test_a_list_serves_flows_and_python(cornu, tmp_path, monkeypatch):
    save(tmp_path / "day", ["c", "a", "b"])
    (tmp_path / "day/list.txt").write_text("c.npy\na.npy\nb.npy\n")
    nodes = {"in": flows.node("read", path="@list.txt"), "save": flows.write("in", "out.npy")}
    (tmp_path / "day/flow.json").write_text(flows.text(nodes))
    cornu("run", "day/flow.json")
    assert list(np.load(tmp_path / "day/out.npy")[:, 0, 0]) == [0, 1, 2]
    monkeypatch.chdir(tmp_path)
    opened = package.open("@day/list.txt")
    monkeypatch.chdir("/")
    assert list(np.array(pickle.loads(pickle.dumps(opened)))[:, 0, 0]) == [0, 1, 2]
    assert list(package.filter.crop(opened[1:], size="1x1").ravel()) == [1, 2]


def test_a_bad_list_names_its_line(cornu, tmp_path):
    save(tmp_path, ["a"])
    for text, cause in [("a.npy\nb.npy", "line 2: there is no file b.npy"), ("\n", "no files")]:
        (tmp_path / "list").write_text(text)
        assert cause in cornu("info", "@list", status=1).stderr


@pytest.mark.parametrize("name", ["f{}.tif", "f_{:04}0_a.tif"])
def test_a_missing_file_stays_a_gap(cornu, tmp_path, name):
    (tmp_path / "in").mkdir()
    kept = [0, 1, 2, 5, 6]
    for number in kept:
        path = tmp_path / "in" / name.format(number + 7)
        tifffile.imwrite(path, recording(7)[number], imagej=True, metadata={"finterval": 0.5})
    cornu(*DETECT, "in", "-o", "out.csv", status=3)
    table = read_table(tmp_path / "out.csv")
    assert list(table["frame"]) == list(2 * table["time_s"]) == kept
    skipped = json.loads((tmp_path / "out.csv.json").read_text())["skipped"]
    assert [entry["frame"] for entry in skipped] == [3, 4]
    assert name.format(10) in skipped[0]["cause"]


@pytest.mark.parametrize(
    "names",
    [
        "t0.10 t0.15 [t0.20] t0.25 t0.30",
        "t0.8s t0.9s [t1.0s] [t1.1s] t1.2s t1.3s",
        "t0,5 t0,75 [t1] t1,25 t1,5",
        "t0.5_a t1.5_a [t2.5_a] t3.5_a t4.5_a",
        "z_-1.0 z_-0.5 [z_0.0] z_0.5 z_1.0",
        "z_-2.5 z_-2.0 [z_-1.5] z_-1.0 z_-0.5",
        "t0.000 t0.033 t0.067 t0.100 [t0.133] t0.167 t0.200 t0.233 t0.267",
        "t0ms t5ms t10ms t15ms [t20ms] t25ms t30ms t35ms",
        "1700000000.25 1700000000.50 [1700000000.75] 1700000001.00 1700000001.25",
        "t7000 t7041 t7079 t7120 [t7160] t7202 t7240 t7282",
    ],
)
def test_a_missing_time_stays_a_gap(cornu, tmp_path, names):
    names = names.split()
    save(tmp_path / "in", [name for name in names if name[0] != "["])
    cornu("convert", "in", "-o", "out.npy", status=3)
    skipped = json.loads((tmp_path / "out.npy.json").read_text())["skipped"]
    assert [(entry["frame"], entry["cause"].split(".npy")[0]) for entry in skipped] == [
        (frame, f"in/{name[1:-1]}") for frame, name in enumerate(names) if name[0] == "["
    ]


def test_a_pause_among_times_gets_a_warning(cornu, tmp_path):
    save(tmp_path / "in", "t0.10 t0.20 t0.30 t0.40 t0.75 t0.85 t0.95 t1.05".split())
    assert "t0.50.npy and others are not" in cornu("convert", "in", "-o", "out.npy").stderr


def test_a_file_that_was_left_out_is_named_but_not_lost(cornu, tmp_path):
    save(tmp_path, ["f0", "f1", "f2", "f3", "f4"])
    assert "f2.npy is not among" in cornu("convert", "f[0134].npy", "-o", "out.npy").stderr


def test_separate_pictures_and_dark_frames_have_no_gaps(cornu, tmp_path):
    (tmp_path / "in").mkdir()
    for number in 0, 1, 3, 4:
        np.save(tmp_path / f"in/f{number}.npy", np.full((96, 96), 5, "u2"))
    np.save(tmp_path / "a.npy", recording(1))
    assert cornu("compare", "a.npy", "in").stderr == ""
    assert cornu(*DETECT, "a.npy", "--dark", "in").stderr == ""


def test_a_copy_records_what_it_lost(cornu, tmp_path):
    def skipped():
        return json.loads((tmp_path / "out.npy.json").read_text())["skipped"]

    save(tmp_path / "in", ["f0", "f1", "f3", "f4"])
    cornu("convert", "in", "--frames=:2", "-o", "out.npy")
    assert not (tmp_path / "out.npy.json").exists()
    cornu("convert", "in", "-o", "out.npy", status=3)
    assert [entry["frame"] for entry in skipped()] == [2]
    cornu("convert", "in", "--frames=:2", "-o", "out.npy")
    assert skipped() == []
