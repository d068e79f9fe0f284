"""The command, flows, Python, Dask and ImageJ are doors on one engine."""

import json
import os
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest
import tifffile

import cornu
import cornu.dask
import flows
from flows import node
from holograms import recording
from macros import assert_same_table, install_plugin, run_macro
from support import BUILD, ROOT, read_table, run_cornu

OPTICS = {"wavelength": "632.8nm", "pixel": "2um", "z": "100um:700um:30um", "method": "threshold"}
FLAGS = [f"--{name}={value}" for name, value in OPTICS.items()]
INPUTS = {"dark": "dark.tif", "background": "median:5"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The laser flickers over an uneven dark level, so that a median which forgets that is off."""
    folder = tmp_path_factory.mktemp("doors")
    random = np.random.default_rng(3)
    dark = np.linspace(100, 900, 96) + random.normal(0, 3, (3, 96, 96))
    frames = recording(12) * random.uniform(0.6, 1.4, (12, 1, 1)) + dark[0]
    cornu.write(folder / "dark.tif", dark.astype(np.uint16))
    cornu.write(folder / "frames.tif", frames.astype(np.uint16), interval_s=0.125)
    nodes = {
        "frames": node("read", path="frames.tif"),
        "dark": node("read", path="dark.tif", median=True),
        "background": node("background", {"frames": "frames", "dark": "dark"}, window=5),
        "found": node(
            "holo.detect",
            {"hologram": "frames", "background": "background", "dark": "dark"},
            **OPTICS,
        ),
        "save": flows.write("found", "flow.csv"),
        "particles": node("output", {"value": "found"}),
    }
    (folder / "flow.json").write_text(flows.text(nodes))
    return folder


@pytest.fixture
def wanted(folder, monkeypatch):
    """The command's table, as text."""
    monkeypatch.chdir(folder)
    monkeypatch.setenv("CORNU_DEVICE", "cpu")
    flags = [f"--{name}={value}" for name, value in INPUTS.items()]
    text = run_cornu("holo", "detect", "frames.tif", *FLAGS, *flags).stdout
    table = read_table(text)
    assert set(table["frame"]) == set(range(12))
    assert list(table["time_s"]) == list(table["frame"] / 8)
    return text


def as_text(table, folder):
    cornu.write(folder / "table.csv", table)
    return (folder / "table.csv").read_text()


def test_a_flow_gives_the_table_of_the_command(wanted, folder):
    run_cornu("run", "flow.json")
    assert (folder / "flow.csv").read_text() == wanted


def test_python_gives_it(wanted, folder):
    assert as_text(cornu.holo.detect("frames.tif", **INPUTS, **OPTICS), folder) == wanted
    assert as_text(cornu.run_flow("flow.json")["particles"], folder) == wanted

    frames, dark = tifffile.imread("frames.tif"), tifffile.imread("dark.tif")
    for given in frames, iter(frames):
        found = cornu.holo.detect(given, **INPUTS | {"dark": dark}, **OPTICS)
        assert as_text({**found, "time_s": found["frame"] / 8}, folder) == wanted


def test_the_fit_learns_its_optics_from_frames_in_memory_too(tmp_path):
    optics = {"wavelength": "532nm", "pixel": "0.6um", "z": "40um:160um", "device": "cpu"}
    lens = {"na": 0.3, "astigmatism": 0.3, "noise": 0.02, "size": (96, 96)}
    frames, _ = cornu.holo.simulate(**optics, **lens, count=6, diameter="3um", frames=3)
    cornu.write(tmp_path / "frames.npy", frames)
    wanted = cornu.holo.detect(tmp_path / "frames.npy", **optics)["z_um"]
    assert wanted[0] != cornu.holo.detect(frames[0], **optics)["z_um"][0]
    assert np.array_equal(cornu.holo.detect(frames, **optics)["z_um"], wanted)
    assert np.array_equal(cornu.holo.detect(iter(frames), **optics)["z_um"], wanted)


def test_dask_gives_it(wanted, folder, client):
    spread = {"client": client, "frames_per_part": 2}
    found = cornu.dask.run("holo.detect", "frames.tif", **spread, **INPUTS, **OPTICS)
    assert as_text(found, folder) == wanted
    assert as_text(cornu.dask.run_flow("flow.json", **spread)["particles"], folder) == wanted


def test_imagej_gives_it(wanted, folder):
    install_plugin(folder)
    options = " ".join(f"{name}={value}" for name, value in (OPTICS | INPUTS).items())
    (folder / "doors.ijm").write_text(f"""
        open("{folder}/dark.tif");
        open("{folder}/frames.tif");
        run("Cornu Holo Detect...", "{options}");
        saveAs("Results", "{folder}/imagej.csv");
        rename("shown");
        run("Cornu Run Flow...", "flow={folder}/flow.json set=[frames=shown; save.path=other.csv]");
        Table.save("{folder}/imagej-flow.csv", "particles");""")
    run_macro(folder, "doors.ijm", {})
    for name in "imagej.csv", "imagej-flow.csv":
        assert_same_table(read_table(folder / name), read_table(wanted))
    assert (folder / "other.csv").read_text() == wanted


def relink(target, objects, output):
    """The build's own command, with these objects before all others, so that they win."""
    commands = subprocess.check_output(["ninja", "-C", BUILD, "-t", "commands", "-s", target])
    words = shlex.split(commands.decode().splitlines()[-1].split(" && ")[1])
    words[words.index("-o") + 1] = output
    first = [*objects, "-Wl,--allow-multiple-definition"]
    subprocess.run([words[0], *first, *words[1:]], cwd=BUILD, check=True)


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    """A build with one more file, and one more line in the table of operations."""
    folder = tmp_path_factory.mktemp("toy")
    (folder / "catalog").mkdir()
    shutil.copy(ROOT / "src/catalog/catalog.c", folder / "catalog")
    table = (ROOT / "src/catalog/operations.def").read_text()
    (folder / "catalog/operations.def").write_text(f"{table}OPERATION(cn_toy_sum)\n")
    flags = ["-c", "-fPIC", "-I.", f"-I{ROOT}/src", f"-I{ROOT}/include"]
    sources = ["catalog/catalog.c", ROOT / "tests/toy/sum.c"]
    subprocess.run(["cc", *flags, *sources], cwd=folder, check=True)
    relink("cornu", folder.glob("*.o"), folder / "cornu")
    relink(
        os.path.basename((BUILD / "libcornu.so").resolve()),
        folder.glob("*.o"),
        folder / "libcornu.so",
    )
    cornu.write(folder / "in.tif", np.arange(2 * 5 * 6, dtype=np.uint8).reshape(2, 5, 6))
    return folder


SUMS = [3 * sum(range(30)), 3 * sum(range(30, 60))]


def test_a_new_operation_is_a_command_and_a_node(toy):
    def run(*words):
        return subprocess.check_output(["./cornu", *words], cwd=toy, text=True)

    assert "A factor" in run("toy", "sum", "--help")
    assert list(read_table(run("toy", "sum", "in.tif", "--gain=3"))["sum"]) == SUMS
    nodes = {"in": node("read", path="in.tif"), "sum": node("toy.sum", {"image": "in"}, gain=3)}
    (toy / "flow.json").write_text(flows.text({**nodes, "print": flows.write("sum", "-")}))
    assert list(read_table(run("run", "flow.json"))["sum"]) == SUMS


def test_a_new_operation_is_in_python_and_dask(toy):
    script = """if True:
        import cornu.dask, distributed
        print(cornu.toy.sum("in.tif", gain=3)["sum"].tolist())
        with distributed.Client(processes=False, dashboard_address="127.0.0.1:0") as client:
            print(cornu.dask.run("toy.sum", "in.tif", gain=3, client=client)["sum"].tolist())"""
    paths = {"CORNU_BUILD": str(toy), "PYTHONPATH": str(ROOT / "bindings/python")}
    environment = {**os.environ, **paths, "CORNU_DEVICE": "cpu"}
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=toy, env=environment)
    assert list(map(json.loads, printed.splitlines())) == [SUMS, SUMS]


def test_a_new_operation_is_in_imagej(toy):
    jar, contents = install_plugin(toy), toy / "contents"
    (contents / "cornu").mkdir(parents=True)
    relink("bindings/imagej/libcornu_jni.so", toy.glob("*.o"), contents / "cornu/libcornu_jni.so")
    menu = ["java", "-cp", f"{contents}:{jar}", "cornu.MenuFile", contents / "plugins.config"]
    subprocess.run(menu, check=True)
    subprocess.run(["jar", "uf", jar, "-C", contents, "."], check=True)
    (toy / "toy.ijm").write_text(f"""
        open("{toy}/in.tif");
        run("Cornu Toy Sum...", "gain=3 device=cpu");
        Table.save("{toy}/sums.csv", "Sums");""")
    run_macro(toy, "toy.ijm", {})
    assert list(read_table(toy / "sums.csv")["sum"]) == SUMS
