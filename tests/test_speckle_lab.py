"""Simulated speckle through flow, mesi, check and regions."""

import numpy as np
import pytest
from PIL import Image

import speckles
from support import read_table

EXPOSURES = "10us,30us,100us,300us,1ms,3ms,10ms"


@pytest.fixture
def speckle(cornu):
    return lambda line, **options: cornu("speckle", *line.split(), **options)


@pytest.mark.parametrize("tau_us", [25, 250, 2500])
def test_flow_recovers_tau(speckle, tmp_path, tau_us, device):
    speckle(f"simulate --tau {tau_us}us --size 64x64 --count 6 --device {device} -o in.tif")
    speckle(f"flow in.tif --average all --beta 1 --per-second --device {device} -o flow.npy")
    found_us = 1e6 / np.median(np.load(tmp_path / "flow.npy"))
    print(f"flow: {found_us / tau_us - 1:+.1%}")
    assert found_us == pytest.approx(tau_us, rel=0.05)


@pytest.mark.parametrize("tau_us", [20, 200, 2000])
def test_mesi_recovers_tau_under_still_tissue(speckle, tmp_path, tau_us):
    exposures = ",".join(f"{step * tau_us**0.5:g}us" for step in (1, 3, 10, 30, 100, 300, 600))
    scene = f"--tau {tau_us}us --rho 0.85 --beta 0.5 --size 48x48 --count 16 --fps 20"
    speckle(f"simulate {scene} --exposure {exposures} -o in.tif")
    for beta in ("auto", "0.5"):
        speckle(f"mesi in.tif --exposures {exposures} --window 15 --beta {beta} -o flow.npy")
        found_us = 1e6 / np.median(np.load(tmp_path / "flow.npy"))
        print(f"mesi, beta {beta}: {found_us / tau_us - 1:+.1%}")
        assert found_us == pytest.approx(tau_us, rel=0.05)


@pytest.mark.parametrize(("beta", "noise"), [("auto", 0), ("0.4", 0.002)])
def test_mesi_inverts_its_model(speckle, tmp_path, device, beta, noise):
    """Each 3x3 tile has exactly the moments that nine independent pixels give on average."""
    tau, rho = np.meshgrid(np.geomspace(2e-5, 2e-3, 9), [0.5, 0.7, 0.9, 1])
    x = np.array([10e-6, 30e-6, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2])[:, None, None] / tau
    blur = speckles.MODELS["bandyopadhyay"]
    squares = 0.4 * (rho**2 * blur(x) + 2 * rho * (1 - rho) * blur(x / 2) + (1 - rho) ** 2) + noise
    tile = np.array([[1, -1, 1], [-1, 0, -1], [1, -1, 1]])
    frames = (1 + np.kron(np.sqrt(squares / (1 + squares / 9)), tile)).astype("f4")
    frames[3, :3, :3] = 0
    np.save(tmp_path / "in.npy", frames.repeat(2, 0))
    flags = f"--exposures {EXPOSURES} --repeats 2 --window 3 --beta {beta} --device {device}"
    speckle(f"mesi in.npy {flags} --rho rho.npy --fitted-beta b.npy --residual r.npy -o flow.npy")
    found = {
        n: np.load(tmp_path / f"{n}.npy")[0, 1::3, 1::3].ravel() for n in ("flow", "rho", "b", "r")
    }
    assert np.isnan([values[0] for values in found.values()]).all()
    np.testing.assert_allclose(found["flow"][1:], 1 / tau.ravel()[1:], rtol=0.01)
    np.testing.assert_allclose(found["rho"][1:], rho.ravel()[1:], atol=0.01)
    np.testing.assert_allclose(found["b"][1:], 0.4, rtol=0.01)
    assert found["r"][1:].max() < 1e-4


def test_mesi_needs_enough_exposures_and_frames(speckle):
    speckle("simulate --size 16x16 --count 6 -o in.tif")
    assert "3 unknowns" in speckle("mesi in.tif --exposures 1ms,2ms,1ms -o o.tif", status=2).stderr
    assert "too few" in speckle(f"mesi in.tif --exposures {EXPOSURES} -o o.tif", status=1).stderr


def test_the_noise_correction_undoes_the_camera(speckle):
    speckle("simulate --tau 100us --size 64x64 --level 0.05 --gain 2 --read-noise 8 -o in.tif")
    flags = "regions in.tif --average all --beta 1 --per-second"
    noisy = read_table(speckle(flags).stdout)["flow_per_s"][0]
    clean = read_table(speckle(f"{flags} --gain 2 --dark-variance 64.08").stdout)["flow_per_s"][0]
    assert noisy < 7000 and clean == pytest.approx(10000, rel=0.05)


def findings(done):
    table = read_table(done.stdout)
    return (dict(zip(table["measure"], table[key], strict=True)) for key in ("value", "advice"))


def test_check_measures_a_still_target(speckle, device):
    target = "--rho 0 --tau 1s --beta 0.6 --speckle-size 3 --level 0.06"
    speckle(f"simulate {target} --size 400x400 --count 2 -o a.tif")
    values, advice = findings(speckle(f"check a.tif --device {device}"))
    assert values["beta"] == pytest.approx(0.6, rel=0.05)
    assert [values["speckle_width_px"], values["speckle_height_px"]] == pytest.approx(
        [3, 3], abs=0.1
    )
    assert (values["full_scale"], values["saturated_share"]) == (4095, 0)
    assert all(text == "" or text.startswith("Good") for text in advice.values())


@pytest.mark.parametrize(("size", "window"), [(2, 7), (3, 5), (4, 7)])
def test_flow_with_the_calibration_recovers_tau_of_large_speckles(speckle, size, window):
    scene = f"--speckle-size {size} --beta 0.6 --level 0.05 --size 256x256"
    speckle(f"simulate {scene} --rho 0 --tau 1s --count 1 -o still.tif")
    speckle(f"simulate {scene} --tau 200us --count 2 --seed 1 -o in.tif")
    speckle("calibrate still.tif -o setup.json")
    flags = f"--window {window} --calibration setup.json --average all --per-second"
    flow = read_table(speckle(f"regions in.tif {flags}").stdout)["flow_per_s"][0]
    print(f"speckles of {size}, window {window}: {flow / 5000 - 1:+.1%}")
    assert flow == pytest.approx(5000, rel=0.05)


def test_likely_mistakes_get_a_warning(speckle, tmp_path, device):
    np.save(tmp_path / "foreign.npy", np.full((48, 48), 2000, "f4"))
    exposures = "50us,500us,2ms,10ms"
    speckle("simulate --size 48x48 --count 4 -o in.tif")
    speckle("simulate --size 48x48 --count 1 --level 0.6 -o bright.tif")
    speckle(f"simulate --size 24x24 --count 3 --level 0.05 --exposure {exposures} -o mesi.tif")
    warnings = {
        "flow in.tif --average all --averaged flow -o rest.tif": None,
        "flow in.tif --averaged flow --baseline rest.tif -o o.tif": None,
        "flow in.tif --baseline foreign.npy -o o.tif": "baseline: flow is about 0.00",
        "flow in.tif --beta 0.02 -o o.tif": "beta is too low",
        "flow in.tif --gain 500 -o o.tif": "first map is NaN",
        "flow bright.tif -o o.tif": "clipped at 4095",
        "contrast bright.tif -o o.tif": "clipped at 4095",
        "regions in.tif --baseline-period 0s:30s": "no map comes after the period",
        f"mesi mesi.tif --exposures {exposures} -o o.tif": None,
        "mesi mesi.tif --exposures 10ms,2ms,500us,50us -o o.tif": "check the list",
        "mesi mesi.tif --exposures 50us,500us,2ms -o o.tif": "check the list",
        f"mesi mesi.tif --exposures {exposures} --frames 0:11 -o o.tif": "no whole number",
    }
    for line, warning in warnings.items():
        printed = speckle(f"{line} --device {device}").stderr
        assert warning in printed if warning else not printed, f"{line}: {printed}"


def test_check_advises_on_a_poor_set_up(speckle, tmp_path):
    speckle("simulate --tau 1ms --level 0.4 --bits 8 --size 80x80 --count 3 -o a.npy")
    values, advice = findings(speckle("check a.npy"))
    assert values["saturated_share"] == pytest.approx((np.load(tmp_path / "a.npy") >= 254).mean())
    assert "less light" in advice["saturated_share"]
    assert "aperture" in advice["speckle_width_px"] and "steady" in advice["frame_correlation"]


def test_regions_follow_a_change_of_flow(speckle, tmp_path, device):
    shapes = np.full((8, 30, 40), 20.0)
    shapes[4:, :, 20:] = 40
    frames = np.random.default_rng(4).gamma(shapes, 1000 / shapes).astype("u2")
    np.save(tmp_path / "in.npy", frames)
    labels = np.zeros((30, 40), "u1")
    labels[2:28, 0:15], labels[5:25, 25:40] = 7, 200
    Image.fromarray(labels).save(tmp_path / "labels.png")
    contrast = np.array([speckles.contrast(frame[None], 7) for frame in frames])
    means = np.array([contrast[:, labels == n].reshape(4, -1).mean(1) for n in (7, 200)]).T
    flow = speckles.flow(means)

    common = f"regions in.npy --fps 4 --average 2 --device {device}"
    boxes = "--rectangles 0,2,15,26;25,5,15,20"
    table = read_table(speckle(f"{common} {boxes} --baseline-period 0s:1s --plot plot.png").stdout)
    assert list(table["region"]) == [1, 2] * 4 and list(table["pixels"][:2]) == [390, 300]
    assert list(table["time_s"][::2]) == [0.125, 0.625, 1.125, 1.625]
    np.testing.assert_allclose(table["contrast"], means.ravel(), rtol=1e-5)
    np.testing.assert_allclose(table["relative_flow"], (flow / flow[:2].mean(0)).ravel(), rtol=1e-5)
    plot = np.array(Image.open(tmp_path / "plot.png"))[:, 800:950]
    rows = [np.nonzero((plot == pen).all(2))[0].mean() for pen in ((0, 114, 178), (213, 94, 0))]
    assert rows[1] < rows[0] - 200, "the second region has risen"

    speckle(f"{common} --labels labels.png --frames 0:4 -o before.csv")
    later = read_table(speckle(f"{common} --labels labels.png --baseline before.csv").stdout)
    assert list(later["region"][:2]) == [7, 200]
    np.testing.assert_allclose(later["relative_flow"], table["relative_flow"], rtol=1e-5)
    assert "outside the frame" in speckle(f"{common} --rectangles 30,0,11,5", status=2).stderr
    assert "not X,Y,WIDTH,HEIGHT" in speckle(f"{common} --rectangles 1,2,3", status=2).stderr
