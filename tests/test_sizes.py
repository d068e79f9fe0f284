"""holo sizes: against clouds of known concentration, and sums in NumPy."""

import json
import os
import re
import shutil
import subprocess
import zipfile
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import stats

import cornu as package
import flows
from clouds import Cloud
from flows import node
from support import COMMAND, read_table, run_cornu

GEOMETRIC = "--sample-volume=geometric"
# A long wave keeps the fit's table of spheres short.
SMALL = Cloud(wavelength=2, size=64, z=(500, 1300), diameters=(8, 16), per_cm3=110000)
QUICK = {"wavelength": "2um", "pixel": "3um", "z": "500um:1300um", "method": "quick"}
UNLIT, EMPTY = [3, 11], [0, 4, 5]


@pytest.fixture(autouse=True)
def on_cpu(monkeypatch):
    monkeypatch.setenv("CORNU_DEVICE", "cpu")


def assert_true_to(table, cloud, least_bins):
    """Each well-filled bin and the total are within three errors, and the bins pass a chi-squared
    test. Gives the efficiency of each of those bins."""
    true = cloud.per_cm3 * cloud.share(table["diameter_low_um"], table["diameter_high_um"])
    filled = (table["count"] >= 15) & (true > 0)
    errors = table["concentration_error_per_cm3"][filled]
    pulls = (table["concentration_per_cm3"] - true)[filled] / errors
    assert len(pulls) >= least_bins
    assert max(abs(pulls)) < 3
    assert stats.chi2.sf(np.sum(pulls**2), len(pulls)) > 0.01
    assert np.median(errors / true[filled]) < 0.3
    error = table["total_concentration_error_per_cm3"][0]
    assert abs(table["total_concentration_per_cm3"][0] - cloud.per_cm3) < 3 * error
    assert error < 0.13 * cloud.per_cm3
    return table["efficiency"][filled]


def test_sizes_that_are_seen_in_part_of_the_volume_have_their_concentration(cornu, tmp_path):
    cloud = Cloud(wavelength=1.55, z=(1000, 3000), diameters=(4, 16), per_cm3=48000, noise=0.08)
    np.save(tmp_path / "h.npy", cloud.frames(100, seed=1))
    cornu("holo", "detect", "h.npy", *cloud.flags, "--method=quick", "-o", "p.csv")
    table = read_table(cornu("holo", "sizes", "p.csv", "--trials=100").stdout)
    efficiencies = assert_true_to(table, cloud, least_bins=4)
    assert efficiencies[0] < 0.5
    assert efficiencies[-1] > 0.8
    with pytest.raises(AssertionError):
        assert_true_to(read_table(cornu("holo", "sizes", "p.csv", GEOMETRIC).stdout), cloud, 4)


def simulate(cornu, folder, cloud, count, *flags):
    random = np.random.default_rng(2)
    rows = [(frame, *row) for frame in range(count) for row in cloud.particles(random)]
    names = ["frame", "x_um", "y_um", "z_um", "diameter_um"]
    pd.DataFrame(rows, columns=names).to_csv(folder / "list.csv", index=False)
    camera = (f"--size={cloud.size}x{cloud.size}", f"--noise={cloud.noise}", "--bits=12")
    scene = ("--particles=list.csv", *cloud.flags[:2], *camera)
    cornu("holo", "simulate", *scene, *flags, "-o", "h.npy")


def test_spheres_behind_a_poor_lens_are_matched(cornu, tmp_path):
    cloud = Cloud(pixel=0.65, size=80, z=(50, 150), diameters=(1, 2), per_cm3=2.5e7, noise=0.04)
    lens = ("--na=0.3", "--coma=0.4", "--astigmatism=0.3", "--amplitude-factor=0.7")
    simulate(cornu, tmp_path, cloud, 16, "--index=1.333", "--particle-index=1.59", *lens)
    cornu("holo", "detect", "h.npy", *cloud.flags, "--index=1.333", "-o", "p.csv")
    done = cornu("holo", "sizes", "p.csv", "--trials=12", "-o", "s.csv")
    assert "warning" not in done.stderr
    assert min(assert_true_to(read_table(tmp_path / "s.csv"), cloud, least_bins=2)) > 0.8
    used = json.loads((tmp_path / "s.csv.json").read_text())["parameters"]
    assert float(used["particle_index"]) == pytest.approx(1.59, abs=0.05)


def assert_printed_figures_are_true(table, cloud):
    """Each bin that has a concentration, and each total over the sizes that it claims to cover."""
    true = cloud.per_cm3 * cloud.share(table["diameter_low_um"], table["diameter_high_um"])
    pulls = (table["concentration_per_cm3"] - true) / table["concentration_error_per_cm3"]
    assert np.nanmax(abs(pulls), initial=0) < 3
    ends = [table[f"total_diameter_{end}_um"][0] for end in ("low", "high")]
    low, high = np.clip(ends, *cloud.diameters)
    part = Cloud(diameters=(low, high), per_cm3=cloud.per_cm3 * cloud.share(low, high))
    for name, unit, value in [
        ("total_concentration", "per_cm3", part.per_cm3),
        ("d10", "um", part.moment(1) / part.per_cm3),
        ("d32", "um", part.moment(3) / part.moment(2)),
        ("mvd", "um", np.cbrt((low**3 + high**3) / 2)),
        ("water_content", "g_per_m3", part.moment(3) * np.pi / 6e6),
    ]:
        error = table[f"{name}_error_{unit}"][0]
        assert abs(table[f"{name}_{unit}"][0] - value) < 3 * error < 3 * value, name


def test_sizes_that_blur_hides_or_mixes_have_no_concentration(cornu, tmp_path):
    cloud = Cloud(2, size=64, z=(500, 1100), diameters=(4, 12.5), per_cm3=2e5, blur=0.8)
    np.save(tmp_path / "h.npy", cloud.frames(100, seed=1))
    cornu("holo", "detect", "h.npy", *cloud.flags, "--method=quick", "-o", "p.csv")
    done = cornu("holo", "sizes", "p.csv", "--trials=40")
    table = read_table(done.stdout)
    assert_printed_figures_are_true(table, cloud)
    assert "exchange most of their rows" in done.stderr
    covered = table["diameter_low_um"] >= table["total_diameter_low_um"]
    covered &= table["diameter_high_um"] <= table["total_diameter_high_um"]
    assert table["total_count"][0] == sum(table["count"][covered])
    assert max(table["count"][covered & np.isnan(table["concentration_per_cm3"])]) > 30


def test_errors_of_the_learnt_optics_show_in_the_trials(cornu, tmp_path):
    cloud = Cloud(pixel=0.65, size=64, z=(40, 100), diameters=(0.5, 1.25), per_cm3=6e7, noise=0.12)
    lens = ("--na=0.3", "--coma=0.3", "--amplitude-factor=0.7")
    simulate(cornu, tmp_path, cloud, 40, "--index=1.333", "--particle-index=1.59", *lens)
    optics = ("h.npy", *cloud.flags, "--index=1.333", "--particle-index=1.59")
    cornu("holo", "calibrate", *optics, "--frames=0:8", "-o", "o.json")
    # As a few noisy frames may teach.
    learnt = json.loads((tmp_path / "o.json").read_text())
    learnt["log_amplitude_factor"]["value"] = 0
    values = [term["value"] for term in learnt.values() if isinstance(term, dict)]
    precision = np.zeros((10, 10))
    precision[np.tril_indices(10)] = np.concatenate(learnt["precision"])
    learnt["pulls"] = list((precision + np.tril(precision, -1).T) @ values)
    (tmp_path / "o.json").write_text(json.dumps(learnt))
    cornu("holo", "detect", *optics, "--optics=o.json", "-o", "p.csv")
    done = cornu("holo", "sizes", "p.csv", "--trials=40")
    assert_printed_figures_are_true(read_table(done.stdout), cloud)
    assert "too small" in done.stderr


def test_a_diverging_beam_samples_a_frustum(cornu, tmp_path):
    cloud = Cloud(1.55, pixel=4, size=64, z=(500, 1400), diameters=(6.3, 10), per_cm3=150000)
    source = "--source-distance=3mm"
    simulate(cornu, tmp_path, cloud, 60, source)
    cornu("holo", "detect", "h.npy", *cloud.flags, source, "--method=quick", "-o", "p.csv")
    assert_true_to(read_table(cornu("holo", "sizes", "p.csv", "--trials=60").stdout), cloud, 2)
    table = read_table(cornu("holo", "sizes", "p.csv", GEOMETRIC, "--bins=7um,9um").stdout)
    sides = 55 * 4 * (1 - np.linspace(504, 1396, 1000) / 3000) - 8
    assert table["volume_cm3"][0] == pytest.approx(60 * np.mean(sides**2) * 892e-12, rel=1e-3)


@pytest.fixture(scope="module")
def detected(tmp_path_factory):
    """Twelve frames, a quarter of a second apart, with dust, a black level, and two unlit."""
    folder = tmp_path_factory.mktemp("sizes")
    frames = SMALL.frames(12, seed=3).astype(float)
    frames[EMPTY] = np.random.default_rng(0).poisson(SMALL.noise**-2, frames[EMPTY].shape)
    frames[UNLIT] = 0
    dust = SMALL.hologram([(90, 100, 900, 14)])
    (folder / "data").mkdir()
    (folder / "out").mkdir()
    package.write(folder / "data/h.tif", (frames * dust + 900).astype(np.uint16), interval_s=0.25)
    package.write(folder / "data/beam.tif", (dust / SMALL.noise**2 + 900).astype(np.uint16))
    inputs = ("data/h.tif", "--background=data/beam.tif", "--dark=900", "--method=quick")
    detect = ("holo", "detect", *inputs, *SMALL.flags, "--device=cpu")
    run_cornu(*detect, "-o", "out/p.csv", cwd=folder, status=3)
    return folder


def region_cm3(diameter, side=55 * 3, depth=800):
    return (side - diameter) ** 2 * (depth - diameter) * 1e-12


def counted(rows):
    inset = 12 + rows.diameter_um / 2
    across = rows.x_um.between(inset, 189 - inset) & rows.y_um.between(inset, 189 - inset)
    return rows[across & (rows.at_edge == 0) & (rows.not_round == 0)]


def sizes_of(rows, detected, **arguments):
    parameters = {"parameter_file": detected / "out/p.csv.json", "sample_volume": "geometric"}
    return package.holo.sizes(rows, **parameters | arguments)


def made_up_rows(count, frames=(1,)):
    random = np.random.default_rng(5)
    places = random.uniform((30, 30, 520), (160, 160, 1280), (count, 3))
    rows = pd.DataFrame(places, columns=["x_um", "y_um", "z_um"])
    return rows.assign(
        frame=random.choice(frames, count), diameter_um=random.lognormal(2, 0.3, count).clip(0, 24)
    )


def test_empty_frames_are_sampled_volume_and_unusable_ones_are_not(cornu, detected):
    table = read_table(cornu("holo", "sizes", detected / "out/p.csv", GEOMETRIC).stdout)
    rows = counted(pd.read_csv(detected / "out/p.csv"))
    assert not set(rows.frame) & {*EMPTY, *UNLIT}
    low, high = table["diameter_low_um"], table["diameter_high_um"]
    assert list(table)[2:5] == ["count", "volume_cm3", "concentration_per_cm3"]
    assert list(table["count"]) == list(np.histogram(rows.diameter_um, [*low, high[-1]])[0])
    assert table["volume_cm3"] == pytest.approx(10 * region_cm3((low + high) / 2))
    assert table["concentration_per_cm3"] == pytest.approx(table["count"] / table["volume_cm3"])


def test_the_figures_and_their_errors_agree_with_resampling(detected):
    rows = made_up_rows(3000)
    table = sizes_of(rows, detected, bins="0:25um:1um")

    def figures(diameters):
        diameters = np.sort(diameters)
        weights = 1 / (10 * region_cm3(np.floor(diameters) + 0.5))
        sums = [np.sum(weights * diameters**power) for power in range(4)]
        median = np.interp(sums[3] / 2, np.cumsum(weights * diameters**3), diameters)
        return sums[0], sums[1] / sums[0], sums[3] / sums[2], median, sums[3] * np.pi / 6e6

    random, diameters = np.random.default_rng(0), rows.diameter_um.to_numpy()
    scatter = np.std([figures(diameters.repeat(random.poisson(1, 3000))) for _ in range(400)], 0)
    names = [("total_concentration", "per_cm3"), ("d10", "um"), ("d32", "um"), ("mvd", "um")]
    names += [("water_content", "g_per_m3")]
    for (name, unit), value, error in zip(names, figures(diameters), scatter, strict=True):
        assert table[f"{name}_{unit}"][0] == pytest.approx(value, 5e-3 if name == "mvd" else 1e-6)
        assert table[f"{name}_error_{unit}"][0] == pytest.approx(error, rel=0.2)
    narrow = sizes_of(rows.assign(diameter_um=10 + rows.diameter_um / 100), detected)
    assert narrow["mvd_um"][0] == pytest.approx(10.07, abs=0.02)


def test_flagged_rows_are_left_out_and_the_volume_can_be_narrowed(detected):
    rows = made_up_rows(400).assign(at_edge=[1] * 10 + [0] * 390, not_round=[0] * 300 + [1] * 100)
    with pytest.warns(package.CornuWarning, match="100 for their shape"):
        table = sizes_of(rows, detected)
    assert table["total_count"][0] == 290
    assert sizes_of(rows, detected, shapes="all")["total_count"][0] == 390
    ellipses = made_up_rows(4).assign(major_axis_um=[9, 9, 20, 30], minor_axis_um=8)
    assert sizes_of(ellipses, detected)["total_count"][0] == 4
    with pytest.warns(package.CornuWarning):
        assert sizes_of(ellipses, detected, shapes="round")["total_count"][0] == 2

    rows = made_up_rows(400).assign(diameter_um=9.0)
    table = sizes_of(rows, detected, z="0.7mm:1mm", x="0:100um", margin="30um")
    kept = rows.z_um.between(700, 1000) & rows.x_um.between(34.5, 100)
    assert table["count"][0] == np.sum(kept & rows.y_um.between(34.5, 154.5))
    assert table["volume_cm3"][0] == pytest.approx(10 * 65.5 * 120 * 300e-12)


def shaped_rows(count):
    """Discs of 9 um. The first half are masks of that area, 80 um long and off their centre."""
    rows = made_up_rows(count).assign(diameter_um=9.0, area_um2=np.pi * 4.5**2)
    rows[["x_um", "y_um"]] = np.random.default_rng(6).uniform(0, 189, (count, 2))
    masks = rows.index < count // 2
    return rows.assign(
        angle_deg=np.where(masks, 0, np.nan),
        not_round=masks.astype(int),
        left_um=rows.x_um - np.where(masks, 30, 4.5),
        right_um=rows.x_um + np.where(masks, 50, 4.5),
        top_um=rows.y_um - np.where(masks, 1, 4.5),
        bottom_um=rows.y_um + np.where(masks, 1, 4.5),
    )


def test_masks_are_counted_in_the_volume_that_holds_them_whole(cornu, detected, tmp_path):
    rows = shaped_rows(8000)
    whole = rows[(rows.left_um > 12) & (rows.right_um < 177)]
    whole = whole[(whole.top_um > 12) & (whole.bottom_um < 177)]
    per_cm3 = 8000 / (10 * 189**2 * 791e-12)
    rows.to_csv(tmp_path / "p.csv", index=False)
    sizes = ("holo", "sizes", "p.csv", GEOMETRIC, f"--parameter-file={detected}/out/p.csv.json")
    masks = whole.angle_deg.count()
    for shapes, dropped, share in ("unflagged", 0, 1), ("all", 0, 1), ("round", masks, 0.5):
        done = cornu(*sizes, f"--shapes={shapes}")
        table = read_table(done.stdout)
        assert (f"counted, {masks} of them not round;" in done.stderr) == (not dropped)
        assert f"{dropped} for their shape" in done.stderr
        assert (table["count"][0], table["not_round_count"][0]) == (len(whole) - dropped, dropped)
        error = table["concentration_error_per_cm3"][0]
        assert abs(table["concentration_per_cm3"][0] - share * per_cm3) < 3 * error < 0.05 * per_cm3
    misfits = rows.assign(not_round=1)
    with pytest.warns(package.CornuWarning, match="for their shape"):
        assert sizes_of(misfits, detected)["count"][0] == masks


def test_a_half_empty_volume_is_noticed(cornu, tmp_path):
    cloud = Cloud(**vars(SMALL) | {"z": (500, 900), "per_cm3": 2e5})
    np.save(tmp_path / "h.npy", cloud.frames(32, seed=1))
    cornu("holo", "detect", "h.npy", *SMALL.flags, "--method=quick", "-o", "p.csv")
    sizes = ("holo", "sizes", "p.csv", "--trials=60")
    assert re.search(r"z from 9\S+ to 1.3mm holds \d% of the rows", cornu(*sizes).stderr)


def test_steps_of_time_follow_the_recording(cornu, detected, tmp_path):
    sizes = ("holo", "sizes", detected / "out/p.csv", GEOMETRIC)
    table = pd.DataFrame(read_table(cornu(*sizes, "--every=0.75s", "--summary=t.csv").stdout))
    steps = read_table(tmp_path / "t.csv")
    rows = counted(pd.read_csv(detected / "out/p.csv"))
    assert list(steps["time_s"]) == [0, 0.75, 1.5, 2.25]
    assert list(steps["frames"]) == [3, 2, 3, 2]
    assert list(steps["total_count"]) == list(np.bincount(rows.frame // 3))
    assert list(table.groupby("time_s")["count"].sum()) == list(steps["total_count"])
    assert steps["total_concentration_per_cm3"][1] == 0
    cornu(*sizes, "--every=0.1s", "--fps=10", "--summary=t.csv")
    steps = read_table(tmp_path / "t.csv")
    assert list(steps["time_s"]) == [frame / 10 for frame in range(12)]
    assert list(np.flatnonzero(np.isnan(steps["total_concentration_per_cm3"]))) == UNLIT


def test_every_door_gives_the_same_table(cornu, detected, tmp_path, monkeypatch):
    folder = shutil.copytree(detected, tmp_path / "copy")
    wanted = cornu("holo", "sizes", "copy/out/p.csv", "--trials=10", "--every=1s")
    assert "warning" not in wanted.stderr
    assert np.nanmean(read_table(wanted.stdout)["efficiency"]) > 0.7
    monkeypatch.chdir(folder)
    package.write("python.csv", package.holo.sizes("out/p.csv", trials=10, every="1s"))
    inputs = {"hologram": "frames", "background": "beam", "dark": "dark"}
    nodes = {
        "frames": node("read", path="data/h.tif"),
        "beam": node("read", path="data/beam.tif"),
        "dark": node("fill", value=900, size="1x1"),
        "found": node("holo.detect", inputs, **QUICK),
        "sizes": node("holo.sizes", {"particles": "found"}, trials=10, every="1s"),
        "save": flows.write("sizes", "flow.csv"),
        "rows": flows.write("found", "rows.csv"),
        "page": node("report", {"table": "found"}, path="r.html"),
    }
    (folder / "flow.json").write_text(flows.text(nodes))
    run_cornu("run", "flow.json", status=3)
    assert '"layers"' in (folder / "r.html").read_text()
    run_cornu("holo", "sizes", "rows.csv", "--trials=10", "--every=1s", "-o", "of-flow.csv")
    for name in "python.csv", "flow.csv", "of-flow.csv":
        assert (folder / name).read_text() == wanted.stdout, name


def test_a_selection_of_frames_and_a_region_of_interest_are_kept(cornu, tmp_path):
    np.save(tmp_path / "h.npy", Cloud(**vars(SMALL) | {"size": 96}).frames(14, seed=4))
    part = ("--frames=1:12:2", "--roi=32,24,64,64", "--background=median:7", "--method=quick")
    cornu("holo", "detect", "h.npy", *SMALL.flags, *part, "-o", "p.csv")
    done = cornu("holo", "sizes", "p.csv", "--trials=10", "--bins=10um,16um")
    table = read_table(done.stdout)
    assert "again" not in done.stderr
    assert table["count"][0] > 0
    assert table["efficiency"][0] > 0.7
    assert table["volume_cm3"][0] == pytest.approx(6 * region_cm3(13) * table["efficiency"][0])


def test_a_size_that_cannot_be_seen_has_no_concentration(detected):
    rows = pd.read_csv(detected / "out/p.csv")
    rows.loc[counted(rows).index[-1], "diameter_um"] = 1.5
    with pytest.warns(package.CornuWarning, match="1 particles between 1um and 2um"):
        table = sizes_of(rows, detected, sample_volume="measured", trials=8, bins="1um,2um,20um")
    assert (table["count"][0], table["volume_cm3"][0]) == (1, 0)
    assert np.isnan(table["concentration_per_cm3"][0])
    assert table["total_count"][0] == table["count"][1]


def test_other_frames_than_the_table_is_of_are_noticed(cornu, detected, tmp_path):
    package.write(tmp_path / "other.tif", SMALL.frames(12, seed=9) + 900)
    sizes = ("holo", "sizes", detected / "out/p.csv", "--trials=1", "--recording=other.tif")
    assert "detecting them again gives" in cornu(*sizes).stderr
    package.write(tmp_path / "other.tif", SMALL.frames(2, seed=9))
    assert "the table is of 12 frames" in cornu(*sizes, status=1).stderr


def test_a_table_with_other_rows_than_the_run_wrote_is_noticed(cornu, detected, tmp_path):
    header, *rows = (detected / "out/p.csv").read_text().splitlines(keepends=True)
    sizes = ("holo", "sizes", "p.csv", f"--parameter-file={detected}/out/p.csv.json")
    for kept, flag in (rows[:-1], GEOMETRIC), (rows[:-1], "--trials=1"), (rows * 2, GEOMETRIC):
        (tmp_path / "p.csv").write_text("".join([header, *kept]))
        wanted = rf"warning: the table has {len(kept)} rows, but the run wrote (only )?{len(rows)};"
        assert re.search(wanted, cornu(*sizes, flag).stderr)

    # Release 0.1.0 did not record the rows.
    folder = shutil.copytree(detected, tmp_path / "old")
    record = json.loads((folder / "out/p.csv.json").read_text())
    del record["rows"]
    (folder / "out/p.csv.json").write_text(json.dumps(record))
    sizes = ("holo", "sizes", "old/out/p.csv", GEOMETRIC)
    assert "warning" not in cornu(*sizes).stderr
    made_up_rows(20, frames=(0, 1, 2)).to_csv(folder / "out/p.csv", index=False)
    assert "no rows for the last 9 of the run's 12 frames" in cornu(*sizes).stderr


def test_no_output_replaces_a_file_that_the_run_read(cornu, tmp_path):
    (tmp_path / "frames").mkdir()
    for number, frame in enumerate(SMALL.frames(2, seed=3)):
        package.write(tmp_path / f"frames/{number}.png", frame.astype(np.uint16))
    np.save(tmp_path / "beam.npy", np.full((64, 64), SMALL.noise**-2))
    np.save(tmp_path / "dark.npy", np.zeros((64, 64)))
    (tmp_path / "list.txt").write_text("frames/0.png\nframes/1.png\n")
    cornu("holo", "calibrate", "frames/0.png", *SMALL.flags, "-o", "optics.json")
    images = ("--background=beam.npy", "--dark=dark.npy", "--optics=optics.json")
    cornu("holo", "detect", "@list.txt", *SMALL.flags, *images, "-o", "p.csv")
    nodes = {
        "frames": node("read", path="frames"),
        "found": node("holo.detect", {"hologram": "frames"}, **QUICK),
        "rows": flows.write("found", "q.csv"),
    }
    (tmp_path / "flow.json").write_text(flows.text(nodes))
    cornu("run", "flow.json")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    for table, names in {
        "p.csv": ("frames/1.png", "list.txt", "beam.npy", "dark.npy", "optics.json"),
        "q.csv": ("frames/1.png", "flow.json"),
    }.items():
        sizes = ("holo", "sizes", table, GEOMETRIC)
        outputs = [("--format=csv", "-o", name) for name in names]
        for output in *outputs, ("--plot=frames/%d.png",):
            assert "would replace the input" in cornu(*sizes, *output, status=2).stderr
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*.*")}


def test_a_binary_file_is_no_table(cornu, detected, tmp_path):
    with zipfile.ZipFile(tmp_path / "p.zip", "w") as archive:
        archive.writestr("p.tsv", b"\x81")
    (tmp_path / "p.bin").write_bytes(b"frame\x81\0\x8d")
    (tmp_path / "p.mp4").write_bytes(b"\0\0\0\x18ftyp\xd8\0\xd8\0")
    kinds = {"p.zip": "ZIP archive", "p.bin": "binary file", "p.mp4": "binary file"}
    for name, kind in (kinds | {detected / "data/h.tif": "TIFF image"}).items():
        assert f"it is a {kind}" in cornu("holo", "sizes", name, status=1).stderr


def test_the_plot_has_the_table_as_bars_with_their_errors(cornu, detected, tmp_path):
    made_up_rows(300, frames=(1, 2, 5, 6, 9)).to_csv(tmp_path / "p.csv", index=False)
    sizes = ("holo", "sizes", "p.csv", GEOMETRIC, f"--parameter-file={detected}/out/p.csv.json")
    sizes += ("--bins=5um,6um,8um,12um",)
    whole = read_table(cornu(*sizes, "--plot=p.png").stdout)
    assert Image.open(tmp_path / "p.png").size == (1200, 640)
    cornu(*sizes, "--every=1s", "--summary=t.csv", "--plot=p.svg")
    steps = read_table(tmp_path / "t.csv")
    root = ElementTree.parse(tmp_path / "p.svg").getroot()
    assert {"diameter (µm)", "time (s)"} < {each.text for each in root}
    bars = np.array([float(each.get("height")) for each in root if each.get("shape-rendering")])
    lines = [
        re.findall(r"[\d.]+", each.get("d")) for each in root if each.get("stroke-width") == "2"
    ]
    spans = np.array([float(y1) - float(y2) for x1, y1, x2, y2 in lines if x1 == x2])
    for table, name, part in (whole, "", slice(3)), (steps, "total_", slice(3, None)):
        values = table[f"{name}concentration_per_cm3"]
        errors = table[f"{name}concentration_error_per_cm3"]
        assert bars[part] / bars[part][0] == pytest.approx(values / values[0], rel=1e-3)
        assert spans[part] / bars[part] == pytest.approx(2 * errors / values, rel=1e-3)


def test_particles_that_stay_from_frame_to_frame_are_noticed(cornu, tmp_path):
    still = SMALL.hologram([(60, 70, 700, 12), (130, 120, 1000, 12)]) / SMALL.noise**2
    np.save(tmp_path / "h.npy", np.random.default_rng(0).poisson([still] * 3).astype(np.uint16))
    cornu("holo", "detect", "h.npy", *SMALL.flags, "--method=quick", "-o", "p.csv")
    assert "4 of 4 rows" in cornu("holo", "sizes", "p.csv", "--trials=1").stderr


@pytest.mark.parametrize(
    ("flags", "status", "cause"),
    [
        (["--bins=5um"], 2, "at least two edges"),
        (["--bins=5um,4um"], 2, "must rise"),
        (["--bins=0:10um:3um"], 2, "divides the range"),
        (["--bins=0:1mm:1um"], 2, "at most 200"),
        (["--z=3mm"], 2, "give a range"),
        (["--z=3um:4um"], 2, "leave nothing"),
        (["--fps=10"], 2, "only where every"),
        (["--parameter-file=none.json"], 1, "none.json is missing"),
        (["--recording=none.tif"], 1, "none.tif"),
    ],
)
def test_mistakes_are_named(cornu, detected, flags, status, cause):
    assert cause in cornu("holo", "sizes", detected / "out/p.csv", *flags, status=status).stderr


def test_a_table_that_does_not_fit_its_run_is_refused(detected):
    for frame in UNLIT[0], 12:
        with pytest.raises(package.DataError, match=f"frame {frame}, which .* was not searched"):
            sizes_of(made_up_rows(3, [frame]), detected)
    with pytest.raises(package.UsageError, match="parameter_file"):
        package.holo.sizes(made_up_rows(3))


def test_a_flow_with_a_root_reads_no_frames_outside_it(detected):
    nodes = {
        "rows": node("read_table", path="p.csv"),
        "sizes": node("holo.sizes", {"particles": "rows"}, sample_volume="geometric"),
        "result": node("output", {"value": "sizes"}),
    }
    flow = {"flow": json.loads(flows.text(nodes)), "folder": detected / "out"}
    assert package.run_flow(**flow)["result"]["total_count"][0] > 0
    with pytest.raises(package.FileError, match="h.tif is not to be found"):
        package.run_flow(**flow, root=detected / "out")


def peak_megabytes(*arguments, cwd):
    """The shell's own child starts small, where Python's would have its parent's peak."""
    script = (
        '"$@" 2>/dev/null & p=$!; while grep VmHWM /proc/$p/status; do sleep 0.02; done; wait $p'
    )
    done = subprocess.run(
        ["sh", "-c", script, "sh", COMMAND, *arguments], cwd=cwd, capture_output=True
    )
    assert done.returncode == 0
    return int(done.stdout.split()[-2]) / 1024


@pytest.mark.skipif(not os.path.exists("/proc/self/status"), reason="it needs Linux")
def test_memory_and_trials_do_not_grow_with_the_recording(cornu, detected, tmp_path):
    record = json.loads((detected / "out/p.csv.json").read_text())
    record["chosen"] = QUICK | {"raw": "64x64:Mono8"}
    with open(tmp_path / "h.raw", "wb") as blank:
        blank.truncate(100_000 * 64 * 64)
    rows = made_up_rows(5).drop(columns="frame").assign(note='"two\nlines"')
    cells = [",".join(map(str, row)) for row in rows.itertuples(index=False)]
    peaks = []
    for frames in 10_000, 100_000:
        lines = (f"{row},{frame}\n" for frame in range(frames) for row in cells)
        (tmp_path / "p.csv").write_text(",".join([*rows, "frame\n"]) + "".join(lines))
        changes = {"frames": frames, "options": {"frames": f"0:{frames}"}, "skipped": []}
        (tmp_path / "p.csv.json").write_text(json.dumps(record | changes | {"inputs": ["h.raw"]}))
        sizes = ("holo", "sizes", "p.csv", "--every=1s", "--fps=1000", "-o", "s.csv")
        peaks.append(peak_megabytes(*sizes, "--bins=1um,30um", cwd=tmp_path))
        assert list(read_table(tmp_path / "s.csv")["count"]) == [5000] * (frames // 1000)
        peaks.append(json.loads((tmp_path / "s.csv.json").read_text())["parameters"]["trials"])
    assert peaks[2] < peaks[0] + 10
    assert peaks[3] == peaks[1]
    with open(tmp_path / "p.csv", "a") as table:
        table.write("1,2\n")
    assert "line 1000002 has 2 cells" in cornu(*sizes, GEOMETRIC, status=1).stderr
