"""A region of interest keeps its coordinates, and crops of different sizes run together."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from holograms import DETECT, OPTICS, RECONSTRUCT, hologram, position, recording, save_frames
from support import read_table

ROI = np.s_[:, 21:85, 40:96]
GIVEN = "--roi=40,21,56,64"


@pytest.fixture
def frames(tmp_path):
    np.save(tmp_path / "in.npy", recording(2))
    return recording(2)


def test_a_region_is_that_part_of_each_frame(cornu, read, frames, tmp_path):
    assert np.array_equal(read("in.npy", GIVEN), frames[ROI])
    assert np.array_equal(
        read("-", "--raw=96x96:Mono16", GIVEN, stdin=frames.tobytes()), frames[ROI]
    )
    for roi, cause in [("41,0,56,9", "outside in.npy, which is 96x96"), ("1,2,3", "X,Y,WIDTH")]:
        assert cause in cornu("convert", "in.npy", "--roi", roi, "-o", "a.npy", status=2).stderr


@pytest.mark.usefixtures("frames")
def test_particles_keep_their_coordinates(cornu, tmp_path):
    dust = 1000 * hologram(150, 60, 600)[None]
    np.save(tmp_path / "in.npy", recording(2) * dust / 1000)
    for background in dust, dust[ROI]:
        np.save(tmp_path / "dust.npy", background)
        flags = [GIVEN, "--background=dust.npy", "--dark=0", "--crops=c", "--report=r.html"]
        found = read_table(cornu(*DETECT, "in.npy", *flags).stdout)
        places = np.transpose([found["x_um"], found["y_um"]])
        assert places == pytest.approx(np.array([position(0), position(1)]), abs=1)
        crop = np.array(Image.open(tmp_path / "c/frame000001_0000.png"))
        assert crop[len(crop) // 2, len(crop) // 2] < 60
    assert '"corner":[40' in (tmp_path / "r.html").read_text().replace(" ", "")
    np.save(tmp_path / "dust.npy", np.ones((100, 100)))
    assert "100x100" in cornu(*DETECT, "in.npy", GIVEN, "--background=dust.npy", status=1).stderr


@pytest.mark.usefixtures("frames")
def test_a_point_source_needs_a_centred_region(cornu):
    words = [*DETECT, "in.npy", "--source-distance=500mm"]
    assert "equal margins" in cornu(*words, GIVEN, status=2).stderr
    whole, part = (read_table(cornu(*words, *roi).stdout) for roi in ([], ["--roi=4,8,88,80"]))
    assert part["x_um"] == pytest.approx(whole["x_um"], abs=0.5)


def test_marks_rectangles_and_matches_keep_theirs(cornu, frames, tmp_path):
    def regions(*flags):
        return cornu("speckle", "regions", "in.npy", "--rectangles=50,30,9,9", "--fps=1", *flags)

    assert regions(GIVEN).stdout == regions().stdout

    (tmp_path / "p.csv").write_text("x_um,y_um,diameter_um\n130,100,10\n")
    cornu("mark", "in.npy", "--particles=p.csv", "--pixel=2um", GIVEN, "-o", "marked.npy")
    coloured = np.ptp(np.load(tmp_path / "marked.npy")[0, :64], axis=2) > 0
    assert ndimage.center_of_mass(coloured) == pytest.approx((50 - 21, 65 - 40), abs=0.5)

    texture = ndimage.gaussian_filter(np.random.default_rng(1).normal(0, 1, (200, 200)), 2)
    np.save(tmp_path / "a.npy", np.clip(128 + 400 * texture, 0, 255).astype("u1"))
    done = cornu("match", "a.npy", "a.npy", "--roi=100,90,100,100", status=None)
    if "SURF" not in done.stderr:
        found = read_table(done.stdout)
        assert found["x1_px"].min() > 100 and found["y2_px"].min() > 90


@pytest.mark.parametrize("devices", ["cpu", "cpu,cpu"])
def test_crops_of_different_sizes_run_together(cornu, tmp_path, devices):
    (tmp_path / "in").mkdir()
    names = [f"in/object{number}.png" for number in (3, 4, 5, 7)]
    for name, side in zip(names, [96, 80, 80, 90], strict=True):
        Image.fromarray(recording(1)[0, : side - 8, -side:]).save(tmp_path / name)
    flags = ["--dark=3", "--device", devices]
    header, *rows = cornu(*DETECT, "in", *flags).stdout.splitlines()
    alone = [cornu(*DETECT, name, *flags, "--name-files").stdout.splitlines() for name in names]
    assert header == alone[0][0] and header.endswith(",file")
    assert rows == [f"{number}{lines[1][1:]}" for number, lines in enumerate(alone)]
    assert [row.split(",")[-1] for row in rows] == names
    assert list(read_table(cornu("holo", "focus", "in", *OPTICS).stdout)["file"]) == names
    assert "must be alike" in cornu(*DETECT, "in", "--background=median", status=1).stderr
    cornu(*RECONSTRUCT, "in", "--device", devices, "-o", "r%d.npy")
    assert np.load(tmp_path / "r3.npy").shape == (1, 82, 90)
    assert "must be alike" in cornu(*RECONSTRUCT, "in", "-o", "r.npy", status=1).stderr


@pytest.mark.parametrize("devices", ["cpu", "cpu,cpu"])
def test_a_crop_that_is_too_small_is_skipped(cornu, tmp_path, devices):
    frame = recording(1)[0]
    save_frames(tmp_path / "in", [frame[:3, :3], frame, frame[:4, :2], frame[8:, 8:]])
    words = [*DETECT[:-4], "--z=100:700um", "--method=quick", "--device", devices]
    done = cornu(*words, "in", status=3)
    assert list(read_table(done.stdout)["frame"]) == [1, 3]
    assert "frame 2 skipped: in/frame2.png: " in done.stderr
