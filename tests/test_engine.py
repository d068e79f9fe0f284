"""One engine: a flow gives what its command gives, however it is divided, and loses nothing."""

import json
import resource
import signal
import subprocess
import time

import numpy as np
import pytest
import tifffile

from flows import node, text, write
from holograms import DETECT, SIZE, cut_short, files_in, hologram, recording, save_frames
from support import COMMAND, read_table

OPTICS = {"wavelength": "632.8nm", "pixel": "2um", "z": "100um:700um:30um", "method": "threshold"}


@pytest.fixture
def scene(tmp_path):
    """A calibrated stack with dust, a flickering laser and an uneven dark frame."""
    random = np.random.default_rng(3)
    dark = random.integers(100, 500, (SIZE, SIZE)).astype("u2")
    frames = recording(24) * hologram(96, 96, z=500) * random.uniform(0.5, 1.5, (24, 1, 1)) + dark
    metadata = {"axes": "TYX", "finterval": 0.25}
    tifffile.imwrite(tmp_path / "in.tif", frames.astype("u2"), imagej=True, metadata=metadata)
    np.save(tmp_path / "dark.npy", dark)


@pytest.fixture
def flow(cornu, tmp_path):
    def run_flow(nodes, *flags, **options):
        (tmp_path / "flow.json").write_text(text(nodes))
        return cornu("run", "flow.json", *flags, **options)

    return run_flow


def detection(background):
    inputs = {"hologram": "frames", "background": "empty", "dark": "dark"}
    return {
        "frames": node("read", path="in.tif"),
        "dark": node("read", path="dark.npy"),
        "empty": background,
        "find": node("holo.detect", inputs, **OPTICS),
        "save": write("find", "flow.csv"),
    }


BACKGROUNDS = [
    ("median", node("read", path="in.tif", median=True)),
    ("median", node("background", {"frames": "frames"})),
    ("median:7", node("background", {"frames": "frames"}, window=7)),
]


@pytest.mark.parametrize("devices", ["cpu", "cpu,cpu,cpu"])
@pytest.mark.parametrize(("flag", "background"), BACKGROUNDS)
@pytest.mark.usefixtures("scene")
def test_a_flow_writes_the_bytes_of_its_command(cornu, flow, tmp_path, flag, background, devices):
    given = ["--dark", "dark.npy", "--background", flag, "--device", "cpu"]
    cornu(*DETECT, "in.tif", *given, "-o", "command.csv")
    assert flow(detection(background), "--device", devices).stderr == ""
    assert (tmp_path / "flow.csv").read_bytes() == (tmp_path / "command.csv").read_bytes()
    assert list(read_table(tmp_path / "flow.csv")["time_s"]) == [n / 4 for n in range(24)]
    own, wanted = (
        json.loads((tmp_path / f"{n}.csv.json").read_text()) for n in ("flow", "command")
    )
    assert own["parameters"]["find.threshold"] == wanted["parameters"]["threshold"] != "auto"
    assert (own["device"], own["frames"]) == (devices, 24)


@pytest.mark.usefixtures("scene")
def test_a_flow_is_repeated_from_its_parameter_file(flow, tmp_path):
    nodes = detection(BACKGROUNDS[0][1])
    flow(nodes, "--set", "find.index=1.3", "--set", "frames.frames=:4", "--set=save.path=a.csv")
    recorded = json.loads((tmp_path / "a.csv.json").read_text())
    assert recorded["flow"] == json.loads(text(nodes))
    flow(nodes, "--config", "a.csv.json", "--set", "save.path=b.csv")
    assert (tmp_path / "b.csv").read_text() == (tmp_path / "a.csv").read_text()
    assert set(read_table(tmp_path / "b.csv")["frame"]) == {0, 1, 2, 3}


def report_data(page):
    return json.loads(page.read_text().split('application/json">')[1].split("</script>")[0])


@pytest.mark.parametrize("devices", ["cpu", "cpu,cpu"])
@pytest.mark.usefixtures("scene")
def test_a_flow_writes_the_report_of_its_command(cornu, flow, tmp_path, devices):
    given = ["--dark", "dark.npy", "--background", "median:7", "--device", "cpu"]
    cornu(*DETECT, "in.tif", *given, "--report", "command.html", "--crops", "wanted")
    nodes = detection(BACKGROUNDS[2][1])
    nodes["page"] = node("report", {"table": "find"}, path="flow.html", crops="crops")
    flow(nodes, "--device", devices)
    own, wanted = (report_data(tmp_path / f"{name}.html") for name in ("flow", "command"))
    assert own.pop("run")["parameters"]["z"] == wanted.pop("run")["parameters"]["z"]
    assert own == wanted
    assert own["view"]["crops"]
    crops = {path.name: path.read_bytes() for path in (tmp_path / "crops").iterdir()}
    assert crops == {path.name: path.read_bytes() for path in (tmp_path / "wanted").iterdir()}
    assert len(crops) == 2 * 24


def run_out_of_space(folder, *words, limit):
    done = subprocess.run(
        [COMMAND, *words, "--resume"],
        cwd=folder,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert (done.returncode, b"too large" in done.stderr) == (1, True)


@pytest.mark.usefixtures("scene")
def test_a_flow_resumes_through_a_node_with_state(flow, tmp_path):
    nodes = detection(BACKGROUNDS[2][1])
    nodes |= {"link": node("track", {"particles": "find"}), "tracks": write("link", "tracks.csv")}
    nodes |= {"count": node("reduce", {"data": "find"}, statistic="count")}
    nodes |= {"counts": write("count", "counts.csv")}
    flow(nodes, "--device", "cpu")
    wanted = {name: (tmp_path / f"{name}.csv").read_text() for name in ("flow", "tracks", "counts")}
    for path in tmp_path.glob("*.csv*"):
        path.unlink()
    run_out_of_space(tmp_path, "run", "flow.json", "--device", "cpu", limit=7000)
    changed = flow(nodes, "--resume", "--set", "empty.window=9", status=2)
    assert "empty.window has changed from 7 to 9" in changed.stderr
    resumed = flow(nodes, "--resume", "--device", "cpu")
    assert 3 < int(resumed.stderr.split("resuming at frame ")[1]) < 23
    assert {name: (tmp_path / f"{name}.csv").read_text() for name in wanted} == wanted
    assert not list(tmp_path.glob("*.resume"))


SPECKLE = np.random.default_rng(4).gamma(4, 200, (61, 24, 40))
WINDOWS = [
    "contrast",
    "flow --average 4",
    "contrast --temporal 5 --window 1",
    "flow --temporal 3 --average 2",
    "flow --temporal 4 --average 3 --frames 5:58",
    "mesi --exposures 50us,1ms,20ms --average 2 --frames 1:",
]


@pytest.mark.parametrize("dtype", ["u2", "f4"])
@pytest.mark.parametrize("words", WINDOWS)
def test_windows_are_split_among_devices(cornu, tmp_path, words, dtype):
    tifffile.imwrite(
        tmp_path / "in.tif",
        SPECKLE.astype(dtype),
        imagej=True,
        metadata={"axes": "TYX", "finterval": 0.5},
    )
    alone = cornu("speckle", *words.split(), "in.tif", "--device", "cpu", "-o", "a.tif")
    split = cornu("speckle", *words.split(), "in.tif", "--device", "cpu,cpu,cpu", "-o", "b.tif")
    assert json.loads((tmp_path / "b.tif.json").read_text())["device"] == "cpu,cpu,cpu"
    assert (tmp_path / "b.tif").read_bytes() == (tmp_path / "a.tif").read_bytes()
    assert split.stderr == alone.stderr


def test_windows_are_split_on_every_back_end(cornu, tmp_path, device):
    np.save(tmp_path / "in.npy", SPECKLE.astype("f4"))
    for name, devices in [("a.npy", device), ("b.npy", f"{device},{device}")]:
        cornu("speckle", *WINDOWS[3].split(), "in.npy", "--device", devices, "-o", name)
    assert (tmp_path / "b.npy").read_bytes() == (tmp_path / "a.npy").read_bytes()


@pytest.mark.parametrize("damaged", [0, 17, 33, 60])
@pytest.mark.parametrize("words", WINDOWS[:4])
def test_a_damaged_frame_shifts_split_windows_as_it_does_whole_ones(
    cornu, tmp_path, words, damaged
):
    cut_short(save_frames(tmp_path / "in", SPECKLE.astype("u2")) / f"frame{damaged}.png")
    for name, devices in [("a.npy", "cpu"), ("b.npy", "cpu,cpu,cpu")]:
        done = cornu("speckle", *words.split(), "in", "--device", devices, "-o", name, status=3)
        assert done.stderr.count("skipped") == 1
    assert (tmp_path / "b.npy").read_bytes() == (tmp_path / "a.npy").read_bytes()


@pytest.mark.parametrize(
    "words", ["contrast --average 3", "mesi --exposures 50us,1ms,20ms --average 1"]
)
def test_a_last_worker_without_a_map_does_not_fail_the_run(cornu, tmp_path, words):
    frames = save_frames(tmp_path / "in", SPECKLE[:18].astype("u2"))
    words = ["speckle", *words.split(), "in"]
    for damaged in range(17, 8, -1):
        cut_short(frames / f"frame{damaged}.png")
        for name, devices in [("a.npy", "cpu"), ("b.npy", ",".join(["cpu"] * 6))]:
            cornu(*words, "--device", devices, "-o", name, status=3)
        assert (tmp_path / "b.npy").read_bytes() == (tmp_path / "a.npy").read_bytes()


def test_what_cannot_be_split_says_why(cornu, tmp_path):
    np.save(tmp_path / "in.npy", SPECKLE)
    words = ["speckle", "flow", "in.npy", "--average", "all", "-o", "out.npy"]
    assert "average=all" in cornu(*words, "--device", "cpu,cpu").stderr
    assert "average=all" in cornu(*words, "--resume", status=2).stderr


def test_maps_are_resumed_with_their_colours(cornu, tmp_path):
    np.save(tmp_path / "in.npy", SPECKLE.astype("f4"))
    words = "speckle flow in.npy --temporal 3 --average 2 --device cpu -o".split()
    cornu(*words, "whole%d.png")
    run_out_of_space(tmp_path, *words, "broken%d.png", limit=60000)
    assert "resuming at frame 30" in cornu(*words, "broken%d.png", "--resume").stderr
    for number in range(29):
        whole, broken = (tmp_path / f"{name}{number}.png" for name in ("whole", "broken"))
        assert broken.read_bytes() == whole.read_bytes()


def test_a_selection_with_a_step(cornu, tmp_path):
    np.save(tmp_path / "in.npy", recording(24))
    given = [*DETECT, "in.npy", "--background", "median:5", "--device"]
    header, *rows = cornu(*given, "cpu").stdout.splitlines()
    wanted = [header, *(row for row in rows if row.split(",")[0] in ("2", "9", "16"))]
    assert len(wanted) > 3
    assert cornu(*given, "cpu,cpu", "--frames", "2:20:7").stdout.splitlines() == wanted
    cornu("convert", "in.npy", "--frames", "1::10", "-o", "out.npy")
    assert np.array_equal(np.load(tmp_path / "out.npy"), recording(24)[1::10])


@pytest.fixture
def unequal(tmp_path):
    """Two recordings, and a node that combines them."""
    np.save(tmp_path / "a.npy", np.ones((5, 6, 8), "u1"))
    np.save(tmp_path / "b.npy", np.ones((3, 6, 8), "u1"))
    return {
        "a": node("read", path="a.npy"),
        "b": node("read", path="b.npy"),
        "blurred": node("filter.blur", {"image": "b"}, sigma=1),
        "sum": node("filter.arithmetic", {"image": "a", "other": "blurred"}, operator="add"),
        "save": write("sum", "out.npy"),
    }


def test_a_shorter_recording_is_not_stretched(flow, unequal, tmp_path):
    refusal = "node 'sum': one of its sources ends after 3 frames"
    assert refusal in flow(unequal, "--check", status=1).stderr
    made = {**unequal, "a": node("speckle.simulate", size="8x6", count=5)}
    assert refusal in flow(made, status=1).stderr
    assert not (tmp_path / "out.npy").exists()
    flow(unequal, "--steps", 3)
    assert len(np.load(tmp_path / "out.npy")) == 3


def test_recordings_that_never_meet_keep_their_own_lengths(flow, unequal, tmp_path):
    del unequal["sum"]
    flow({**unequal, "save": write("a", "5.npy"), "other": write("blurred", "3.npy")})
    assert [len(np.load(tmp_path / f"{n}.npy")) for n in (3, 5)] == [3, 5]


def test_a_camera_that_outlasts_a_recording_keeps_what_came(flow, unequal, tmp_path):
    done = flow({**unequal, "a": node("read", path="-", raw="8x6:Mono8")}, stdin=bytes(5 * 48))
    assert "one of its sources has ended" in done.stderr
    assert len(np.load(tmp_path / "out.npy")) == 3


def test_a_damaged_frame_is_not_replaced_by_the_one_before(flow, tmp_path):
    frames = SPECKLE[:5].astype("u2")
    cut_short(save_frames(tmp_path / "a", frames) / "frame2.png")
    np.save(tmp_path / "b.npy", frames)
    nodes = {"a": node("read", path="a"), "b": node("read", path="b.npy")}
    nodes["less"] = node("filter.arithmetic", {"image": "b", "other": "a"}, operator="subtract")
    for devices in ("cpu", "cpu,cpu"):
        flow({**nodes, "save": write("less", "out.npy")}, "--device", devices, status=3)
        assert np.array_equal(np.load(tmp_path / "out.npy"), np.zeros_like(frames[:4]))


def hidden_files(folder):
    return [path for path in folder.rglob("*") if ".cornu" in str(path.relative_to(folder))]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_run_leaves_no_hidden_files(cornu, tmp_path, stop):
    endless = "cnn simulate blobs --size 64x64 --frames 9999999 --device cpu -o n%05d.png"
    np.save(tmp_path / "in.npy", SPECKLE[:2].astype("u2"))
    with subprocess.Popen([COMMAND, *endless.split()], cwd=tmp_path) as run:
        while run.poll() is None and len(hidden_files(tmp_path)) < 20:
            time.sleep(0.01)
        cornu("convert", "in.npy", "-o", "other.npy")
        assert len(hidden_files(tmp_path)) >= 20  # a run under way keeps its own
        run.send_signal(stop)
        assert run.wait() == -stop
    if stop == signal.SIGKILL:
        cornu("convert", "in.npy", "-o", "other.npy")
    assert files_in(tmp_path) == ["in.npy", "other.npy"]


def test_a_shorter_series_replaces_the_longer_one_whole(cornu, tmp_path):
    np.save(tmp_path / "in.npy", SPECKLE[:12].astype("u2"))
    cornu("convert", "in.npy", "-o", "f%d.npy")
    (tmp_path / "f0.npy").rename(tmp_path / "linked.npy")
    (tmp_path / "f0.npy").symlink_to("linked.npy")
    (tmp_path / "f007.npy").write_text("not of the series")
    cornu("convert", "in.npy", "--frames", "10:", "-o", "f%d.npy")
    assert files_in(tmp_path) == ["f0.npy", "f007.npy", "f1.npy", "in.npy", "linked.npy"]
    assert np.array_equal(np.load(tmp_path / "linked.npy")[0], SPECKLE[10].astype("u2"))
    (tmp_path / "f2024.npy").write_text("of another")
    assert (
        "f2024.npy would be mixed" in cornu("convert", "in.npy", "-o", "f%d.npy", status=2).stderr
    )


@pytest.fixture
def photron(tmp_path):
    header = {"Total Frame": 24, "Image Width": SIZE, "Image Height": SIZE, "Color Bit": 16}
    header |= {"Color Type": "Mono", "File Format": "MRaw", "Record Rate(fps)": 1000}
    lines = ["#Camera Information Header", *(f"{key} : {value}" for key, value in header.items())]
    (tmp_path / "m.cih").write_text("\r\n".join([*lines, ""]))
    recording(24).tofile(tmp_path / "m.mraw")
    return tmp_path / "m.mraw"


def test_no_output_replaces_the_other_half_of_a_recording(cornu, flow, photron):
    before = photron.read_bytes()
    done = cornu("convert", "m.cih", "--frames", "0", "--format", "raw", "-o", "m.mraw", status=2)
    assert "would replace the input m.mraw" in done.stderr
    nodes = {"frames": node("read", path="m.mraw"), "save": write("frames", "m.cih", format="raw")}
    assert "would replace m.cih" in flow(nodes, status=2).stderr
    assert photron.read_bytes() == before


def test_a_resume_sees_a_change_in_the_other_half(cornu, photron, tmp_path):
    run_out_of_space(tmp_path, *DETECT, "m.cih", "-o", "out.csv", limit=3000)
    recording(24)[::-1].tofile(photron)
    done = cornu(*DETECT, "m.cih", "-o", "out.csv", "--resume", status=2)
    assert "the input has changed" in done.stderr


def test_no_output_replaces_the_configuration_or_standard_input(cornu, tmp_path):
    recording(2).tofile(tmp_path / "in.raw")
    raw = ["--raw", f"{SIZE}x{SIZE}:Mono16"]
    cornu(*DETECT, "in.raw", *raw, "-o", "a.csv")
    again = ["holo", "detect", "in.raw", "--config", "a.csv.json"]
    assert "would replace" in cornu(*again, "--format=csv", "-o", "a.csv.json", status=2).stderr
    cornu(*again, "-o", "a.csv")
    with (tmp_path / "in.raw").open("rb") as frames:
        words = [COMMAND, "convert", "-", *raw, "--frames", "1", "-o", "in.raw"]
        done = subprocess.run(words, stdin=frames, capture_output=True, cwd=tmp_path)
    assert (done.returncode, b"would replace the input standard input" in done.stderr) == (2, True)
    assert (tmp_path / "in.raw").read_bytes() == recording(2).tobytes()


def test_no_output_replaces_a_template(cornu, tmp_path):
    template = "FEEDBACK 0 0 0 0 1 0 0 0 0\nCONTROL 0 0 0 0 -1 0 0 0 0"
    (tmp_path / "t.tem").write_text(template)
    np.save(tmp_path / "in.npy", np.zeros((8, 8), "u1"))
    done = cornu("cnn", "run", "t.tem", "in.npy", "--format=npy", "-o", "t.tem", status=2)
    assert "would replace" in done.stderr
    assert (tmp_path / "t.tem").read_text() == template


def test_ctrl_c_keeps_the_tables_of_a_camera_on_several_devices(tmp_path):
    frames = recording(80)
    words = [*DETECT, "-", "--raw", f"{SIZE}x{SIZE}:Mono16", "--background", "median:5"]
    words = [COMMAND, *words, "--device", "cpu,cpu", "-o", "out.csv"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, cwd=tmp_path) as run:
        run.stdin.write(frames.tobytes())
        run.stdin.flush()
        run.send_signal(signal.SIGINT)
        assert run.wait(timeout=60) == 0
    assert set(read_table(tmp_path / "out.csv")["frame"]) == set(range(80))
    assert json.loads((tmp_path / "out.csv.json").read_text())["frames"] == 80


def test_a_flag_without_effect_is_refused_but_a_stored_one_opens(cornu, flow, tmp_path):
    np.save(tmp_path / "in.npy", SPECKLE[:2])
    words = ["speckle", "flow", "in.npy", "-o", "plain.npy"]
    refusal = cornu(*words, "--exposure", "5ms", status=2).stderr
    assert "--exposure: it applies only where per_second is true" in refusal
    assert "Only with --per-second" in " ".join(cornu(*words, "--help").stdout.split())
    cornu(*words)
    recorded = json.loads((tmp_path / "plain.npy.json").read_text())
    assert "exposure" not in recorded["parameters"]
    (tmp_path / "old.json").write_text(json.dumps({**recorded, "chosen": {"exposure": "5ms"}}))
    cornu(*words[:-1], "configured.npy", "--config", "old.json")
    nodes = {"in": node("read", path="in.npy"), "save": write("maps", "flowed.npy")}
    nodes["maps"] = node("speckle.flow", {"frames": "in"}, exposure="5ms")
    assert "it is ignored" in flow(nodes).stderr
    flow(nodes, "--set", "maps.exposure=2ms", status=2)
    for name in ("configured.npy", "flowed.npy"):
        assert (tmp_path / name).read_bytes() == (tmp_path / "plain.npy").read_bytes()


@pytest.mark.parametrize("damaged", [0, 11])
def test_a_damaged_end_leaves_the_median_and_the_report_whole(cornu, tmp_path, damaged):
    cut_short(save_frames(tmp_path / "in", recording(12)) / f"frame{damaged}.png")
    np.save(tmp_path / "dark.npy", np.full((SIZE, SIZE), 9, "u2"))
    words = [*DETECT, "in", "--background=median", "--dark=dark.npy", "--report=r.html", "--device"]
    tables = [cornu(*words, devices, status=3).stdout for devices in ("cpu", "cpu,cpu")]
    assert tables[0] == tables[1]
    assert set(read_table(tables[0])["frame"]) == set(range(12)) - {damaged}
    assert report_data(tmp_path / "r.html")["run"]["skipped"][0]["frame"] == damaged
