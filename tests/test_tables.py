"""What people type, in tables and in flags, is taken as they mean it."""

import csv
import io

import numpy as np
import pytest

from holograms import recording
from support import read_table


@pytest.fixture
def track(cornu, tmp_path):
    def run_track(text, *flags, status=0):
        (tmp_path / "in.csv").write_text(text)
        done = cornu("track", "in.csv", *flags, status=status)
        return list(csv.DictReader(io.StringIO(done.stdout))) if status == 0 else done.stderr

    return run_track


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("labels", [["#1", "#2", "3", "4"], ["#a", "#b", "#c", "#d"]])
def test_a_row_may_start_with_a_hash(track, labels, separator):
    rows = [f"{label},{n},{n + 1},1" for n, label in enumerate(labels)]
    rows[2:2] = ["# 9,9,9,9", "#a note, with, three, commas"]
    text = "\n".join(["# made today", "id,frame,x_um,y_um", *rows]).replace(",", separator)
    assert [row["id"] for row in track(text)] == labels


def test_a_row_of_totals_is_no_particle(track):
    assert "line 4 is the Total" in track(
        "id,frame,x_um,y_um\na,0,1,1\nb,1,2,1\nTotal,1,3,2\n", status=1
    )


def test_a_row_that_is_commented_out_stays_out(track):
    assert len(track("frame,x_um,y_um\n0,1,1\n#1,2,1\n2,3,1\n")) == 2


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "010", "011"],
        ["12345678901234567", "", "12345678901234569"],
        ["123456789012345678901", "2", "3"],
        ["1E1", "2E10", "3e2"],
        ["NA", "EU", "NA"],
        ["NA", "null", "n/a"],
        ["1.10", "1.1", "2"],
        ["+49", "-0", "5."],
        ["0.1234567890123456789", "1.0", "inf"],
        ["1,234", "2,500", "7"],
    ],
)
def test_other_columns_pass_through_as_typed(track, cells):
    rows = [f'{n},{n}.5,1,"{cell}"' for n, cell in enumerate(cells)]
    found = track("\n".join(["frame,x_um,y_um,other", *reversed(rows)]))
    assert [row["other"] for row in found] == cells


def test_measurements_are_numbers_however_they_are_padded(track):
    found = track("frame;x_um;y_um;mass\n000;01,50;1E1;2,5\n001;02,50;1E1;3\n")
    assert [list(row.values())[:4] for row in found] == [
        ["0", "1.5", "10.0", "2.5"],
        ["1", "2.5", "10.0", "3"],
    ]


@pytest.mark.parametrize(
    ("heading", "speed"),
    [("z (microns)", 100), ("Z/µm", 100), ("z in nm", 0.1), ("z [millimetres]", 1e5)],
)
def test_the_unit_of_z_may_be_spelled_out(track, heading, speed):
    found = track(f"frame,x_um,y_um,{heading}\n0,1,1,100\n1,2,1,200\n2,3,1,300\n")
    assert [float(row["vz_um_per_frame"]) for row in found] == pytest.approx([speed] * 3)


@pytest.mark.parametrize("heading", ["z", "z_px", "Z (slice)", "pos_z", "POSITION_Z", "zpos"])
def test_z_without_a_unit_is_an_error(track, heading):
    assert "has no unit" in track(f"frame,x_um,y_um,{heading}\n0,1,1,1\n1,2,1,2\n", status=1)


@pytest.mark.parametrize(
    "heading", ["depth", "Depth (px)", "depth_um", "axial position", "centroidZ"]
)
def test_z_by_another_name_is_an_error(track, heading):
    rows = "\n0,1,1,1,5\n1,2,1,2,5\n"
    assert "name it z_um" in track(f"frame,x_um,y_um,{heading},mass{rows}", status=1)
    assert track(f"frame,x_um,y_um,{heading},z_um{rows}")[0]["vz_um_per_frame"] == "0.0"


def test_other_depths_are_no_z(track):
    header = "frame,x_um,y_um,bit_depth,depth of field,water_depth_m"
    assert len(track(f"{header}\n0,1,1,1,1,1\n1,2,1,2,2,2\n")) == 2


def test_other_columns_with_a_z_are_no_depth(track):
    assert len(track("frame,x_um,y_um,z_score,size,zone\n0,1,1,1,1,1\n1,2,1,2,2,2\n")) == 2


def test_flags_take_the_spellings_that_people_type(cornu, tmp_path):
    np.save(tmp_path / "in.npy", recording(3))

    def detect(flags):
        return cornu("holo", "detect", "in.npy", *flags.split()).stdout

    wanted = detect(
        "--wavelength 632.8nm --pixel 2um --z 100um:700um:30um --method threshold --device cpu "
        "--background median --memory 4GB"
    )
    assert len(read_table(wanted)["frame"]) > 0
    for flags in [
        "--wavelength 632,8nm --pixel 2UM --z 100:700:30um --memory 4gb --background Median",
        "--wavelength 632.8NM --pixel 2micron --z 0.1:0.7mm:30µm --memory 4G --background MEDIAN",
    ]:
        assert detect(f"{flags} --method THRESHOLD --device CPU --threshold Auto") == wanted
