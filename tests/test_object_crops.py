"""The crops of holo detect, against objects that NumPy makes, and the archive for EcoTaxa."""

import csv
import io
import json
import resource
import subprocess
import zipfile

import numpy as np
import pytest
import tifffile
from PIL import Image

import cornu as package
import spheres
from flows import node, text, write
from holograms import DETECT, files_in, recording
from support import COMMAND, read_table

WAVELENGTH, PIXEL, SIZE = 0.6328, 2.0, 128
OPTICS = ["--wavelength=632.8nm", "--pixel=2um"]
# x, y, z and diameter in um, and transmission. Their fringes overlap.
DISCS = [(100, 120, 500, 22, 0), (150, 140, 640, 18, 0.8 * np.exp(1j)), (130, 70, 800, 14, 0)]


def disc(x, y, diameter, rows, columns, pixel=PIXEL):
    return np.clip(
        (diameter / 2 - np.hypot(columns * pixel - x, rows * pixel - y)) / pixel + 0.5, 0, 1
    )


def hologram(masks, pixel=PIXEL):
    """Of what thin objects take from the beam, each with its z."""
    size = len(masks[0][0])
    f = np.fft.fftfreq(3 * size, pixel)
    axial = np.sqrt(np.maximum(WAVELENGTH**-2 - f[:, None] ** 2 - f**2, 0)) - 1 / WAVELENGTH
    spectrum = sum(np.fft.fft2(m, axial.shape) * np.exp(2j * np.pi * z * axial) for m, z in masks)
    light = abs(1 - np.fft.ifft2(spectrum)[:size, :size]) ** 2
    return (light + np.random.default_rng(1).normal(0, 0.003, light.shape)).astype("f4")


def of_discs(sign=1):
    grid = np.indices((SIZE, SIZE))
    return hologram([((1 - t) * disc(x, y, d, *grid), sign * z) for x, y, z, d, t in DISCS])


@pytest.mark.parametrize("sign", [1, -1])
def test_a_crop_holds_a_clear_bar_whole(sign):
    shadow = np.zeros((SIZE, SIZE))
    shadow[58:66, 44:84] = 1
    frame = hologram([((1 - 0.8 * np.exp(1j)) * shadow, sign * 700)])
    z = "300um:1000um" if sign > 0 else "-1000um:-300um"
    optics = {"wavelength": "632.8nm", "pixel": "2um", "z": z, "device": "cpu"}
    (crop,) = package.holo.detect(frame, crops=True, **optics).crops
    amplitude, phase, mask = crop.transpose(2, 0, 1)
    assert mask.sum() == pytest.approx(320, rel=0.1)
    assert np.median(amplitude[mask > 0]) == pytest.approx(0.8, abs=0.1)
    assert np.median(phase[mask > 0]) == pytest.approx(1, abs=0.15)
    assert np.percentile(abs(amplitude[mask == 0] - 1), 90) < 0.05


def grid_of(crop, x, y, pixel=PIXEL):
    """A round object's crop is centred on the nearest pixel."""
    rows, columns = np.indices(crop.shape[:2])
    return rows - len(rows) // 2 + round(y / pixel), columns - len(rows[0]) // 2 + round(x / pixel)


def field_of(crop):
    return crop[..., 0] * np.exp(1j * crop[..., 1])


def rms(values):
    return np.sqrt(np.mean(abs(values) ** 2))


@pytest.mark.parametrize(("method", "sign"), [("fit", 1), ("quick", -1)])
def test_a_crop_is_the_object_without_twin_or_neighbours(device, method, sign):
    if method == "fit" and device != "cpu":
        pytest.skip("quick runs the same kernels for its crops")
    frame = of_discs(sign)
    light = {"wavelength": "632.8nm", "pixel": "2um", "device": device}
    z = "300:1000um" if sign > 0 else "-1000:-300um"
    found, crops = package.holo.detect(frame, z=z, method=method, crops=True, **light)
    assert found["x_um"] == pytest.approx([each[0] for each in DISCS[::sign]], abs=0.5)
    for crop, (x, y, z, diameter, transmission) in zip(crops, DISCS[::sign], strict=True):
        rows, columns = grid_of(crop, x, y)
        share = disc(x, y, diameter, rows, columns)
        truth = 1 - (1 - transmission) * share
        plain = package.holo.reconstruct(frame, z=f"{sign * z}um", kind="complex", **light)
        assert rms(field_of(crop) - truth) < min(0.03, rms(plain[rows, columns] - truth) / 3)
        assert crop[share == 1, 2].all() and not crop[share == 0, 2].any()
        assert min(crop.shape[:2]) >= diameter / PIXEL + 14


@pytest.mark.filterwarnings("ignore:.*fit badly")
@pytest.mark.parametrize("method", ["fit", "threshold"])
def test_a_crop_holds_the_whole_of_a_rod(method):
    rows, columns = np.indices((SIZE, SIZE))
    rod = (abs(columns - 64) <= 12) & (abs(rows - 60) <= 3)
    optics = {"wavelength": "632.8nm", "pixel": "2um", "z": "600:1400um", "device": "cpu"}
    found, crops = package.holo.detect(hologram([(rod, 1000)]), method=method, crops=True, **optics)
    dark = crops[np.argmax(found["diameter_um"])][..., 0] < 0.55
    assert dark.sum() == pytest.approx(rod.sum(), rel=0.2)
    assert dark[3:-3, 3:-3].sum() == dark.sum()


def test_threshold_gives_the_reconstruction_and_its_dark_part(device):
    frame = of_discs()
    light = {"wavelength": "632.8nm", "pixel": "2um", "flatten": "none", "device": device}
    found, crops = package.holo.detect(
        frame, z="300:1000um", method="threshold", crops=True, **light
    )
    assert len(crops) == len(found["z_um"]) >= 2
    for row, crop in enumerate(crops):
        plain = package.holo.reconstruct(
            frame, z=f"{found['z_um'][row]}um", kind="complex", **light
        )
        assert (
            rms(field_of(crop) - plain[grid_of(crop, found["x_um"][row], found["y_um"][row])])
            < 0.015
        )
        assert crop[..., 2].sum() * PIXEL**2 == pytest.approx(found["area_um2"][row], rel=0.3)


def read_tiff(path):
    with tifffile.TiffFile(path) as file:
        count, length = file.pages[0].tags["XResolution"].value
        return np.moveaxis(file.asarray(), 0, 2), length / count, file.imagej_metadata


@pytest.mark.parametrize("scene", ["binned", "diverging"])
def test_crops_carry_their_true_pixel(cornu, tmp_path, scene):
    if scene == "binned":
        diameter, pixel = 3, 0.4
        frame = hologram([(disc(14, 12, diameter, *np.indices((144, 144)), 0.2), 15)], 0.2)
        flags = ["--wavelength=632.8nm", "--pixel=0.2um", "--z=10:20um", "--roi=4,6,138,132"]
    else:
        diameter, pixel = 10, 4 / 3
        discs = [(270, 240, 4000, diameter, None)]
        frame = spheres.hologram(discs, (SIZE, SIZE), 0.5, 4.0, source_distance=6000)
        flags = ["--wavelength=500nm", "--pixel=4um", "--z=3:4.5mm", "--source-distance=6mm"]
    np.save(tmp_path / "in.npy", frame)
    done = cornu("holo", "detect", "in.npy", *flags, "--method=quick", "--crops=c")
    crop, stated, about = read_tiff(tmp_path / "c/frame000000_0000.tif")
    assert stated == pytest.approx(pixel, rel=0.02)
    assert about["channels"] == 3
    assert about["cornu_z_um"] == pytest.approx(read_table(done.stdout)["z_um"][0])
    for area in (crop[..., 0] < 0.5).sum(), crop[..., 2].sum():
        assert area * stated**2 == pytest.approx(np.pi / 4 * diameter**2, rel=0.2)


def table_in(path):
    """Read by EcoTaxa's rules, which this checks."""
    with zipfile.ZipFile(path) as archive:
        assert archive.testzip() is None
        (name,) = (name for name in archive.namelist() if not name.endswith(".png"))
        assert name.startswith("ecotaxa_") and name.endswith(".tsv")
        content = archive.read(name)
        assert content.startswith(b"\xef\xbb\xbf")
        lines = io.StringIO(content.decode("utf-8-sig"))
        types, *rows = csv.DictReader(lines, delimiter="\t", quotechar='"')
        pictures = [np.array(Image.open(archive.open(row["img_file_name"]))) for row in rows]
        assert len(archive.namelist()) == len(rows) + 1
    prefixes = [name.split("_")[0] for name in types]
    assert set(prefixes) == {"img", "object", "sample", "acq", "process"}
    assert all(f"{prefix}_id" in types for prefix in set(prefixes) - {"img"})
    assert prefixes.count("process") <= 31
    assert len({row["object_id"] for row in rows}) == len(rows)
    for row in rows:
        for name, cell in row.items():
            assert len(cell) <= 250
            assert types[name] == "[t]" or (types[name] == "[f]" and np.isfinite(float(cell or 0)))
    return rows, pictures


def test_an_archive_holds_the_table_and_shows_clear_objects(cornu, tmp_path):
    source = '=a\t"b" ø.npy'
    np.save(tmp_path / source, of_discs())
    words = ["holo", "detect", source, *OPTICS, "--z=300:1000um", "--method=quick", "--name-files"]
    cornu(*words, "-o", "Øresund 3.zip")
    rows, pictures = table_in(tmp_path / "Øresund 3.zip")
    wanted = list(csv.DictReader(io.StringIO(cornu(*words).stdout)))
    assert [row["object_id"] for row in rows] == [f"Øresund_3_000000_000{n}" for n in range(3)]
    for row, cells in zip(rows, wanted, strict=True):
        assert row["object_file"] == cells.pop("file").replace("\t", " ")
        assert {name: row[f"object_{name}"] for name in cells} == cells
        assert (row["acq_wavelength"], row["process_method"]) == ("632.8nm", "quick")
        assert float(row["object_pixel_um"]) == PIXEL
    for picture in pictures:
        assert picture[len(picture) // 2, len(picture) // 2] < 60 < 230 < picture[0].mean()
    assert json.loads((tmp_path / "Øresund 3.zip.json").read_text())["frames"] == 1


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and path.suffix != ".json"]
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_workers_a_break_and_a_flow_give_the_same_files(cornu, tmp_path):
    frames = recording(8)
    frames[2], frames[5] = 4095, np.random.default_rng(2).normal(1000, 5, frames[0].shape)
    np.save(tmp_path / "in.npy", frames)
    for name in ("one", "two", "resumed", "flow"):
        (tmp_path / name).mkdir()

    def words(name, device="cpu"):
        return [*DETECT, "in.npy", f"--crops={name}/c", "-o", f"{name}/a.zip", f"--device={device}"]

    cornu(*words("one"), status=3)
    rows, _ = table_in(tmp_path / "one/a.zip")
    assert [int(row["object_frame"]) for row in rows] == [0, 1, 3, 4, 6, 7]
    assert len(files_in(tmp_path / "one/c")) == 12
    cornu(*words("two", "cpu,cpu"), status=3)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40000, 40000))

    command = [COMMAND, *words("resumed"), "--resume"]
    broken = subprocess.run(command, cwd=tmp_path, capture_output=True, preexec_fn=limit)
    assert (broken.returncode, files_in(tmp_path / "resumed")) == (1, ["a.zip.resume"])
    assert "resuming at frame" in cornu(*command[1:], status=3).stderr

    optics = {"wavelength": "632.8nm", "pixel": "2um", "z": "100um:700um:30um"}
    nodes = {
        "frames": node("read", path="in.npy"),
        "find": node("holo.detect", {"hologram": "frames"}, method="threshold", **optics),
        "zip": node("archive", {"table": "find"}, path="flow/a.zip"),
        "folder": node("report", {"table": "find"}, crops="flow/c"),
        "series": write("find.crops", "n%d.npy"),
    }
    (tmp_path / "f.json").write_text(text(nodes))
    cornu("run", "f.json", "--device=cpu", status=3)
    for name in ("two", "resumed", "flow"):
        assert contents(tmp_path / name) == contents(tmp_path / "one"), name
    last = read_tiff(tmp_path / "one/c/frame000007_0000.tif")[0]
    assert np.array_equal(np.load(tmp_path / "n5.npy")[0], last)

    nodes["edges"] = node("filter.sobel", {"image": "find.crops"})
    (tmp_path / "f.json").write_text(text(nodes))
    assert "differ in size" in cornu("run", "f.json", status=2).stderr


def test_frames_of_several_sizes_and_none_with_objects(cornu, tmp_path):
    (tmp_path / "in").mkdir()
    for number, side in enumerate([96, 84]):
        np.save(tmp_path / f"in/{number}.npy", recording(1)[0, :side, -side:])
    cornu(*DETECT, "in", "--crops=c%02d.tif", "-o", "a.zip")
    assert [row["object_file"] for row in table_in(tmp_path / "a.zip")[0]] == [
        "in/0.npy",
        "in/1.npy",
    ]
    assert read_tiff(tmp_path / "c01.tif")[0][..., 0].min() < 0.4

    noise = np.random.default_rng(2).normal(1000, 5, (96, 96))
    np.save(tmp_path / "empty.npy", noise)
    assert "holds no object" in cornu(*DETECT, "empty.npy", "-o", "a.zip").stderr
    assert table_in(tmp_path / "a.zip") == ([], [])
    optics = {"wavelength": "632.8nm", "pixel": "2um", "z": "100:700um", "device": "cpu"}
    assert package.holo.detect(noise, crops=True, **optics).crops == []
    refused = cornu("holo", "focus", "empty.npy", *OPTICS, "-o", "b.zip", status=2)
    assert "holo.focus gives none" in refused.stderr
