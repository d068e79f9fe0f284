"""Which device does the work, with drivers that stand in for cards: see tests/mocks."""

import functools
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support import BUILD, ROOT, read_table, run_cornu

OPTICS = ["--wavelength", "632.8nm", "--pixel", "5um", "--z", "2mm:4mm"]


@pytest.fixture(scope="module")
def hologram(tmp_path_factory):
    path = tmp_path_factory.mktemp("devices") / "hologram.png"
    scene = ["--size", "100x100", "--count", 3, "--diameter", "30um", "--noise", 0.005]
    run_cornu("holo", "simulate", *OPTICS, *scene, "--device", "cpu", "-o", path)
    return path


@functools.cache
def table_on_cpu(hologram):
    done = run_cornu("holo", "detect", hologram, *OPTICS, "--device", "cpu")
    assert len(read_table(done.stdout)["z_um"]) == 3
    return done.stdout


@pytest.fixture
def machine(tmp_path):
    """The environment of a computer with these mock drivers, and no others."""

    def environment(*drivers, **faults):
        folders = [str(BUILD / "tests" / f"mock_{name}") for name in ("cuda", *drivers)]
        made = {
            "LD_LIBRARY_PATH": ":".join(folders),
            "CORNU_DEVICE": "",
            "CORNU_CACHE": str(tmp_path / "cache"),
            "MOCK_LOG": str(tmp_path / "log"),
            **{f"MOCK_{name.upper()}": str(value) for name, value in faults.items()},
        }
        if "opencl" not in drivers:
            return {**made, "OCL_ICD_VENDORS": str(tmp_path), "OCL_ICD_FILENAMES": ""}
        pocl, loader = Path("/etc/OpenCL/vendors/pocl.icd"), system_library("libOpenCL.so.1")
        if not pocl.exists() or not loader:
            pytest.skip("needs PoCL")
        (tmp_path / "vendors").mkdir(exist_ok=True)
        shutil.copy(pocl, tmp_path / "vendors")
        only_pocl = {"OCL_ICD_VENDORS": str(tmp_path / "vendors"), "OCL_ICD_FILENAMES": ""}
        return {**made, **only_pocl, "MOCK_LOADER": loader}

    return environment


def system_library(name):
    listing = subprocess.run(["/sbin/ldconfig", "-p"], capture_output=True, text=True, check=True)
    found = re.search(rf"{name} .* => (.*)", listing.stdout)
    return found and found[1]


def listed(environment):
    rows = json.loads(run_cornu("devices", "--json", env=environment).stdout)
    return {row["device"]: row for row in rows}


@pytest.fixture
def with_cuda(machine):
    if "no CUDA kernels" in listed(machine())["cuda"]["note"]:
        pytest.skip("this build has no CUDA kernels")


def device_of(path):
    return json.loads(Path(f"{path}.json").read_text())["device"]


def assert_cpu_takes_over(cornu, folder, hologram, environment, reason):
    done = cornu("holo", "detect", hologram, *OPTICS, "-o", "out.csv", env=environment)
    assert (folder / "out.csv").read_text() == table_on_cpu(hologram)
    assert device_of(folder / "out.csv") == "cpu"
    (said,) = re.findall("^cornu: .*", done.stderr, re.M)
    assert re.fullmatch(f"cornu: warning: .*{reason}.*; using cpu instead", said)


def assert_refused(cornu, hologram, environment, device, reason):
    row = listed(environment)[device]
    assert not row["available"]
    assert re.search(reason, row["note"])
    assert re.search(f"unavailable: .*{reason}", cornu("devices", env=environment).stdout)
    named = ["holo", "detect", hologram, *OPTICS, "--device", device]
    assert re.search(reason, cornu(*named, env=environment, status=1).stderr)


@pytest.mark.usefixtures("with_cuda")
@pytest.mark.parametrize(
    ("card", "device", "reason"),
    [
        ({"sm": 52}, "cuda:0", "too old a card: it has compute capability 5.2"),
        ({"sm": 86, "cuda": 10020}, "cuda:0", "too old a driver: it serves CUDA 10.2"),
        ({"sm": 90, "cuda": 10020}, "cuda:0", "too old a driver"),
        ({"sm": 90, "busy": 1}, "cuda:0", "busy"),
        ({"sm": 90, "mb": 20}, "cuda:0", "too little memory"),
        ({"sm": 90, "idle": 1}, "cuda:0", "computes wrongly"),
        ({"sm": 90, "start": 803}, "cuda", "the driver does not start"),
    ],
)
def test_a_card_that_cannot_work_gives_way(
    cornu, tmp_path, machine, hologram, card, device, reason
):
    assert_cpu_takes_over(cornu, tmp_path, hologram, machine(**card), reason)
    assert_refused(cornu, hologram, machine(**card), device, reason)


@pytest.mark.usefixtures("with_cuda")
def test_the_next_card_is_tried_and_gives_way_when_its_kernels_fail(
    cornu, tmp_path, machine, hologram
):
    cards = machine(sm="52,86,120")
    rows = listed(cards)
    assert [rows[f"cuda:{index}"]["available"] for index in range(3)] == [False, True, True]
    done = cornu("holo", "detect", hologram, *OPTICS, env=cards)
    assert done.stdout == table_on_cpu(hologram)
    assert re.findall(r"warning: (\S+) .*; using (\S+) instead", done.stderr) == [
        ("cuda:0", "cuda:1"),
        ("cuda:1", "cuda:2"),
        ("cuda:2", "cpu"),
    ]


def test_a_computer_without_a_gpu_hears_nothing_of_it(cornu, machine, hologram):
    done = cornu("holo", "detect", hologram, *OPTICS, env=machine())
    assert (done.stdout, done.stderr) == (table_on_cpu(hologram), "")


@pytest.mark.parametrize(
    ("card", "reason"),
    [
        ({"opencl": "OpenCL 1.1"}, "too old a driver: it serves OpenCL 1.1"),
        ({"group": 128}, "groups of up to 128"),
        ({"prefix": "#error no long\n"}, "cannot build .*no long"),
        ({"prefix": "#undef fma\n#define fma(a, b, c) (a * b + c + 1e-6f)\n"}, "wrongly.*fused"),
        ({"prefix": "#undef exp\n#define exp(x) exp2(1.4426f * (x))\n"}, "wrongly.*powers"),
        ({"prefix": "#undef barrier\n#define barrier(x)\n"}, "wrongly.*local memory"),
        ({"prefix": "#undef atomic_add\n#define atomic_add atomic_or\n"}, "wrongly.*atomic"),
    ],
)
def test_an_opencl_gpu_that_cannot_work_gives_way(cornu, tmp_path, machine, hologram, card, reason):
    assert_cpu_takes_over(cornu, tmp_path, hologram, machine("opencl", **card), reason)
    assert_refused(cornu, hologram, machine("opencl", **card), "opencl:0", reason)


@pytest.mark.usefixtures("with_cuda")
def test_an_old_card_works_through_opencl(cornu, tmp_path, machine, hologram):
    done = cornu("filter", "sobel", hologram, "-o", "gpu.npy", env=machine("opencl", sm=52))
    assert re.fullmatch("cornu: warning: cuda:0 is too old.*using opencl:0 instead\n", done.stderr)
    assert device_of(tmp_path / "gpu.npy") == "opencl:0"
    cornu("filter", "sobel", hologram, "-o", "cpu.npy", "--device", "cpu")
    assert np.array_equal(np.load(tmp_path / "gpu.npy"), np.load(tmp_path / "cpu.npy"))


@pytest.mark.parametrize("flags", [[], ["--resume"], ["--background", "median"]])
def test_work_that_outgrows_the_gpu_goes_to_the_cpu(cornu, tmp_path, machine, flags):
    frames = np.random.default_rng(1).integers(100, 120, (3, 2100, 2100), np.uint8)
    np.save(tmp_path / "large.npy", frames)
    command = ["holo", "reconstruct", "large.npy", *OPTICS[:4], "--z", "9mm", *flags]
    small = machine("opencl", mb=85)
    done = cornu(*command, "-o", "auto.npy", env=small)
    assert len(re.findall("too little memory on opencl:0.*using cpu instead", done.stderr)) == 1
    assert device_of(tmp_path / "auto.npy") == "cpu"
    cornu(*command, "-o", "cpu.npy", "--device", "cpu")
    assert np.allclose(np.load(tmp_path / "auto.npy"), np.load(tmp_path / "cpu.npy"), rtol=1e-5)
    for binding in (["--device", "opencl"], ["--memory", "60MB"]):
        refused = cornu(*command, "-o", "no.npy", *binding, env=small, status=1)
        assert "too little memory on opencl:0" in refused.stderr


def test_a_flow_joins_the_results_of_two_devices(cornu, tmp_path, machine, hologram):
    unbuildable = machine("opencl", program="sobel", prefix="#error a missing extension\n")
    flow = {
        "cornu_flow": 1,
        "nodes": {
            "in": {"type": "read", "parameters": {"path": str(hologram)}},
            "edges": {"type": "filter.sobel", "inputs": {"image": "in"}},
            "soft": {"type": "filter.blur", "inputs": {"image": "edges"}},
            "out": {"type": "write", "inputs": {"data": "soft"}, "parameters": {"path": "out.npy"}},
        },
    }
    (tmp_path / "flow.json").write_text(json.dumps(flow))
    cornu("run", "flow.json", "--device", "cpu")
    wanted = np.load(tmp_path / "out.npy")
    assert "a missing extension" in cornu("run", "flow.json", env=unbuildable).stderr
    assert np.allclose(np.load(tmp_path / "out.npy"), wanted, rtol=1e-5)
    assert (tmp_path / "log").read_text().count("kernel ") > 1


def test_programs_and_the_self_test_are_kept_for_each_driver(cornu, tmp_path, machine, hologram):
    def run(**driver):
        """How many programs were compiled, and whether the self-test ran."""
        (tmp_path / "log").write_text("")
        done = cornu("filter", "sobel", hologram, "-o", "out.npy", env=machine("opencl", **driver))
        assert done.stderr == ""
        assert np.array_equal(np.load(tmp_path / "out.npy"), np.load(tmp_path / "cpu.npy"))
        log = (tmp_path / "log").read_text()
        return log.count("compile"), "kernel self_test" in log

    cornu("filter", "sobel", hologram, "-o", "cpu.npy", "--device", "cpu")
    assert run() == (2, True)
    assert run() == (0, False)
    entries = sorted((tmp_path / "cache").iterdir())
    assert run(driver=2) == (2, True)
    assert sorted((tmp_path / "cache").iterdir()) == entries
    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:-1] + b"?")
    assert run(driver=2) == (2, True)
    shutil.rmtree(tmp_path / "cache")
    (tmp_path / "cache").write_text("no folder can be made here")
    assert run(driver=2) == (2, True)


def test_no_kernel_asks_for_an_extension():
    texts = [path.read_text() for path in (BUILD / "generated").rglob("*.gpu")]
    assert len(texts) > 30
    assert not any(re.search(r"OPENCL EXTENSION|\bcl_khr_|\batom_\w+\(", text) for text in texts)


@pytest.mark.usefixtures("with_cuda")
def test_a_build_holds_machine_code_for_the_present_card_or_for_all(tmp_path, machine):
    def targets(choice, **card):
        command = ["cmake", f"-DCORNU_CUDA_ARCHITECTURES={choice}", "-DCORNU_CUDA=ON", "-P", script]
        environment = {**os.environ, **machine(**card)}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        return re.findall(r"sm_\d+", done.stdout)

    script = tmp_path / "choose.cmake"
    script.write_text(f'cmake_policy(VERSION 3.22)\ninclude("{ROOT}/cmake/Cuda.cmake")\n')
    assert targets("native", sm=86) == ["sm_86"]
    assert targets("native", sm="89,75") == ["sm_75", "sm_89"]
    assert targets("native") == ["sm_90"]
    assert {"sm_75", "sm_80", "sm_86", "sm_89", "sm_90"} <= set(targets("all"))
