"""The editor's server and its guards. Requests go to the test's own server only."""

import json
import os
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest

from editors import Editor, flow_text, node
from support import COMMAND

IMAGE = np.arange(48, dtype=np.uint16).reshape(1, 6, 8) * 1000
COPY = flow_text(
    frames=node("read", path="in.npy"), out=node("write", {"data": "frames"}, path="out.npy")
)


@pytest.fixture
def folder(tmp_path):
    """Beside it lies one whose name starts alike, and links lead there."""
    inside, outside = tmp_path / "lab", tmp_path / "lab2"
    for each in (inside, outside):
        (each / "sub").mkdir(parents=True)
        (each / "flow.json").write_text(COPY)
        (each / "edge.tem").write_text("NEIGHBORHOOD 1 FEEDBACK 0 0 0 0 2 0 0 0 0")
        np.save(each / "in.npy", IMAGE)
    (inside / "door").symlink_to(outside)
    (inside / "link.json").symlink_to(outside / "flow.json")
    (inside / "loose.json").symlink_to(outside / "new.json")
    (inside / "sub/link.npy").symlink_to(outside / "in.npy")
    return inside


@pytest.fixture
def editor(folder):
    with Editor(folder) as started:
        yield started


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_it_listens_on_the_loopback_address_only(editor):
    sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    own = [row[1] for row in sockets if row[1].endswith(f":{editor.port:04X}") and row[3] == "0A"]
    assert own == [f"0100007F:{editor.port:04X}"]


def test_each_launch_has_its_own_token(editor, folder):
    assert editor.request("GET", editor.base).status == 200
    with Editor(folder) as other:
        for base in ("/", other.base, editor.base[:-2] + "/", editor.base[:-1] + "0/"):
            assert editor.request("GET", base + "main.js").status == 403
            assert editor.request("POST", base + "start", "{}").status == 403


def test_host_and_origin_must_be_its_own(editor):
    def status(**headers):
        return editor.request("POST", editor.base + "list", "{}", **headers).status

    own = f"localhost:{editor.port}"
    assert status(Host=own, Origin=f"http://{own}") == 200
    for host in ("other.test", f"other.test:{editor.port}", f"{own}.test", "127.0.0.1", ""):
        assert status(Host=host) == status(Host=host, Origin=f"http://{host}") == 403
    for origin in ("null", "http://other.test", "http://localhost:1", f"https://{own}"):
        assert status(Host=own, Origin=origin) == 403


def test_the_page_may_load_only_its_own_files(editor):
    assert (
        "default-src 'none'"
        in editor.request("GET", editor.base).headers["Content-Security-Policy"]
    )
    for name in ("flow.json", "../flow.json", "save"):
        assert editor.request("GET", editor.base + name).status == 404


def test_bad_requests_are_refused(editor):
    route = editor.base + "save"
    assert editor.request("POST", route, Content_Length=str(5 << 20)).status == 413
    assert editor.request("POST", route, (b" " * (1 << 20) for _ in range(5))).status == 413
    assert editor.request("PUT", route, "{}").status == 405
    for body in ("", "{", "[" * 10000, "[]", '{"path": 5, "text": {}}'):
        assert editor.request("POST", route, body).status == 400
    assert editor.ask("list", path="")["folders"] == ["sub"]


def test_the_browser_gets_a_ticket_that_works_once(folder, tmp_path):
    opener = tmp_path / "xdg-open"
    opener.write_text('#!/bin/sh\necho "$1" >"$0.part" && mv "$0.part" "$0.url"\n')
    opener.chmod(0o755)
    with Editor(folder, browser=True, env={"PATH": f"{tmp_path}:{os.environ['PATH']}"}) as editor:
        noted, deadline = tmp_path / "xdg-open.url", time.monotonic() + 60
        while not noted.exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        ticket = urlsplit(noted.read_text().strip()).path
        assert ticket != editor.base
        assert editor.request("GET", ticket).headers["Location"] == editor.base
        assert editor.request("GET", ticket).status == 403


def test_the_page_reaches_no_file_outside(editor, folder):
    outside = folder.with_name("lab2")
    before = contents(outside)
    paths = ["../lab2/flow.json", "sub/../../lab2/new.json", f"{outside}/flow.json"]
    for path in [*paths, "door/flow.json", "door/no/new.json", "link.json", "loose.json"]:
        for route in ("list", "read", "save", "preview", "run", "probe", "replaced"):
            answer = editor.ask(route, 403, path=path, text=COPY, replace=True)
            assert "outside" in answer["error"]
    assert sorted(editor.ask("list", path="sub/..")["files"]) == ["edge.tem", "flow.json", "in.npy"]
    assert contents(outside) == before


def test_a_flow_reaches_no_file_outside(editor, folder):
    outside = folder.with_name("lab2")
    before = contents(outside)
    frames = node("read", path="in.npy")
    paths = ["../lab2/in.npy", f"{outside}/in.npy", "door/in.npy", "door/*.npy", "sub", "sub/*"]
    for culprit in [
        *(node("read", path=path) for path in paths),
        node("read_table", path="door/edge.tem"),
        node("subflow", file="link.json"),
        node("cnn.run", {"image": "frames"}, template="door/edge.tem"),
        node("stereo.profile", trace="door/in.npy"),
        node("stereo.profile", trace="in.npy", output="loose.json"),
        node("stereo.render", trace="in.npy", profile="link.json"),
    ]:
        text = flow_text(frames=frames, culprit=culprit)
        assert "outside" in editor.preview(text)["culprit"]["error"]
        assert "outside" in editor.ask("run", 400, text=text)["error"]
        assert "outside" in editor.ask("probe", 400, text=text, output="culprit")["error"]
    for path in ("../lab2/out.npy", "door/out.npy", "door/%d.png", "sub/link.npy"):
        text = flow_text(frames=frames, out=node("write", {"data": "frames"}, path=path))
        assert "outside" in editor.ask("run", 400, text=text)["error"]
        assert editor.ask("replaced", text=text)["files"] == {}
    assert contents(outside) == before


def test_nothing_is_written_until_the_run(editor, folder):
    before = contents(folder)
    text = editor.ask("read", path="flow.json")["text"]
    assert editor.preview(text, step=9)["frames"]["outputs"]["image"]["shape"] == [1, 6, 8, 1]
    assert contents(folder) == before
    assert editor.ask("run", path="flow.json", text=text)["done"] == 1
    assert np.array_equal(np.load(folder / "out.npy"), IMAGE)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_it_opens_what_windows_saves(editor, folder, encoding):
    text = '{"cornu_flow": 1,\r\n"title": "5 µm", "nodes": {}}\r\n'
    (folder / "flow.json").write_bytes(text.encode(encoding))
    assert json.loads(editor.ask("read", path="flow.json")["text"]) == json.loads(text)


def test_an_edit_runs_only_what_it_reaches(editor):
    def text(sigma):
        blur = node("filter.blur", {"image": "frames"}, sigma=sigma)
        return flow_text(frames=node("read", path="in.npy"), blur=blur)

    known = {name: state["runs"] for name, state in editor.preview(text(1)).items()}
    after = editor.preview(text(2), known=known)
    assert [name for name, state in after.items() if "outputs" in state] == ["blur"]
    assert after["blur"]["time_ms"] > 0
    assert editor.ask("plane", page=1, output="frames.image") == IMAGE.tobytes()
    editor.ask("plane", 404, page=1, output="frames.image", plane=1)
    editor.ask("plane", 409, page=2, output="frames.image")


def test_tables_windows_and_the_second_preview_are_guarded(editor, folder):
    (folder / "in.csv").write_text("n,x,name\n1,,é\n2,0.5,b\n")
    text = flow_text(frames=node("read", path="in.npy"), rows=node("read_table", path="in.csv"))
    before, aside = contents(folder), {"aside": True, "watch": "rows.table frames.image"}
    editor.ask("columns", 409, page=1, output="rows", aside=True)
    editor.preview(text, **aside)
    table = editor.ask("columns", page=1, output="rows", aside=True)
    cells = np.frombuffer(table)
    assert json.loads(table[8 : 8 + int(cells[0])])["columns"][2]["texts"] == ["é", "b"]
    assert np.array_equal(cells[-4:], [1, 2, np.nan, 0.5], equal_nan=True)
    editor.ask("columns", 409, page=1, output="rows")
    for output in ("frames", "../lab2/in.npy", ""):
        editor.ask("columns", 404, page=1, output=output, aside=True)
    for window in ({"left": 8}, {"top": 1, "height": 6}, {"left": 1, "width": 2**63 - 1}):
        editor.ask("plane", 400, page=1, output="frames", aside=True, window=window)
    body = json.dumps({"page": 1, "output": "rows", "aside": True})
    assert editor.request("POST", "/columns", body).status == 403
    for header in ({"Host": "other.test"}, {"Origin": "http://other.test"}):
        assert editor.request("POST", editor.base + "columns", body, **header).status == 403
    assert (
        editor.request("POST", editor.base + "columns", Content_Length=str(5 << 20)).status == 413
    )
    editor.ask("preview", 403, path="door/flow.json", text=text, **aside)
    beyond = flow_text(frames=node("read", path="door/in.npy"))
    assert "outside" in editor.preview(beyond, **aside)["frames"]["error"]
    editor.preview(COPY, step=9, **aside)
    assert contents(folder) == before


def test_results_reach_the_page_from_every_device(cornu, folder, device):
    cornu("filter", "sobel", folder / "in.npy", "--device", device, "-o", folder / "direct.npy")
    edges = node("filter.sobel", {"image": "frames"})
    with Editor(folder, f"--device={device}") as editor:
        editor.preview(flow_text(frames=node("read", path="in.npy"), edges=edges))
        shown = editor.ask("plane", page=1, output="edges.image")
    assert shown == np.load(folder / "direct.npy").tobytes()


def test_a_save_replaces_the_file_whole_and_never_unasked(editor, folder):
    target, text = folder / "flow.json", flow_text(one=node("constant", value=1))
    target.chmod(0o640)
    names, stamp = set(folder.iterdir()), editor.ask("read", path="flow.json")["stamp"]
    assert "exists" in editor.ask("save", 409, path="flow.json", text=text)["error"]
    with target.open() as opened_before:
        editor.ask("save", path="flow.json", text=text, stamp=stamp)
        assert opened_before.read() == COPY
    assert list(json.loads(target.read_text())["nodes"]) == ["one"]
    assert (target.stat().st_mode & 0o777, set(folder.iterdir())) == (0o640, names)
    assert "changed" in editor.ask("save", 409, path="flow.json", text=COPY, stamp=stamp)["error"]
    assert ".json" in editor.ask("save", 400, path="in.npy", text=COPY, replace=True)["error"]


@pytest.mark.parametrize("route", ["probe", "replaced"])
def test_routes_that_only_look_are_guarded_and_write_nothing(editor, folder, route):
    before, body = contents(folder), json.dumps({"text": COPY, "output": "frames", "samples": 9**9})
    assert editor.request("POST", editor.base + route, body).status == 200
    assert editor.request("POST", "/" + route, body).status == 403
    for header in ({"Host": "other.test"}, {"Origin": "http://other.test"}):
        assert editor.request("POST", editor.base + route, body, **header).status == 403
    assert editor.request("POST", editor.base + route, Content_Length=str(5 << 20)).status == 413
    assert editor.request("POST", editor.base + route, "{").status == 400
    assert contents(folder) == before


@pytest.mark.parametrize("name", ["flow.json", "new.json"])
def test_of_saves_at_one_moment_one_succeeds(editor, folder, name):
    def save(server, title):
        text = json.dumps({"cornu_flow": 1, "title": title, "nodes": {}})
        body = json.dumps({"path": name, "text": text, "stamp": stamp})
        start.wait()
        return server.request("POST", server.base + "save", body).status

    names, start = {*folder.iterdir(), folder / name}, threading.Barrier(4)
    with Editor(folder) as other, ThreadPoolExecutor(4) as pool:
        for _ in range(20):
            (folder / "new.json").unlink(missing_ok=True)
            stamp = editor.ask("read", path=name)["stamp"] if name == "flow.json" else ""
            statuses = list(pool.map(save, [editor, other] * 2, "abcd"))
            assert sorted(statuses) == [200, 409, 409, 409]
            assert json.loads((folder / name).read_text())["title"] == "abcd"[statuses.index(200)]
    assert set(folder.iterdir()) == names


@pytest.mark.parametrize(
    ("sink", "victim"),
    [
        (node("write", {"data": "frames"}, path="out.npy"), "out.npy"),
        (node("write", {"data": "frames"}, path="out.npy"), "out.npy.json"),
        (node("write", {"data": "frames"}, path="f%02d.png"), "f00.png"),
        (node("subflow", file="sub/inner.json"), "sub/out.npy"),
        (node("report", {"table": "found"}, path="page.html"), "page.html"),
        (node("archive", {"table": "found"}, path="all.zip"), "all.zip"),
        (node("stereo.profile", trace="in.npy", output="mine.json"), "mine.json"),
    ],
)
def test_a_run_replaces_no_file_unasked(editor, folder, sink, victim):
    (folder / "sub/inner.json").write_text(COPY.replace("in.npy", "../in.npy"))
    optics = {"wavelength": "1um", "pixel": "2um", "z": "1mm:2mm"}
    found = node("holo.detect", {"hologram": "frames"}, **optics)
    text = flow_text(frames=node("read", path="in.npy"), found=found, sink=sink)
    (folder / victim).write_text("mine")
    agreed = editor.ask("replaced", text=text)["files"]
    assert len(agreed) == 1
    (folder / victim).write_text("changed since")
    before = contents(folder)
    for replace in (None, agreed):
        assert "exists" in editor.ask("run", 409, text=text, replace=replace)["error"]
    assert contents(folder) == before


def test_a_background_among_the_frames_is_none_of_them(editor, folder):
    (folder / "run").mkdir()
    for level, name in enumerate(["a", "b", "c", "bg", "dark"], 1):
        np.save(folder / f"run/{name}.npy", np.full((8, 8), level, np.uint8))

    def total(path, **references):
        nodes = {key: node("read", path=each, median=True) for key, each in references.items()}
        taker = node("holo.focus", {"hologram": "frames", **{key: key for key in nodes}})
        text = flow_text(frames=node("read", path=path), taker=taker, **nodes)
        answer = editor.ask("preview", page=1, step=1, text=text)
        assert [state["node"] for state in answer["nodes"] if state["error"]] == ["taker"]
        return answer["total"]

    assert total("run") == 5
    assert total("run", background="run/bg.npy") == 4
    assert total("run/*.npy", background="sub/../run/bg.npy", dark="run/dark.npy") == 3
    assert total("run", background="run/", dark="run/dark.npy") == 4


def test_a_preview_tells_when_its_files_have_changed(editor, folder):
    (folder / "run").mkdir()
    text = flow_text(frames=node("read", path="run"))

    def has_changed(page, **more):
        return "changed" in editor.ask("preview", page=page, step=1, text=text, check=True, **more)

    # The first frame comes, then another, and the first is replaced.
    for page, name in enumerate("aba"):
        assert not has_changed(page)
        (folder / f"run/{page}.csv").write_text("no frame")
        assert not has_changed(page)
        np.save(folder / f"run/{name}.npy", np.zeros((8, 8 + page // 2), np.uint8))
        assert has_changed(page)
        assert has_changed(page, aside=True)


def test_a_recording_elsewhere_brings_the_editor_to_its_folder(cornu, folder):
    with Editor(folder, "../lab2/in.npy") as editor:
        start = editor.ask("start")
        assert (start["folder"], start["recording"]) == (str(folder.with_name("lab2")), "in.npy")
        editor.ask("list", 403, path="../lab")
    for name in ("absent.tif", "*.tif"):
        assert "No such file" in cornu("edit", "--no-browser", name, cwd=folder, status=1).stderr


def test_what_is_no_flow_gets_a_clear_error(editor, folder):
    deep = {"nodes": {}}
    for _ in range(300):
        deep = {"nodes": {"inner": {"type": "subflow", "flow": deep}}}
    for text, cause in [('{\n"cornu_flow": 1,,', "line 2"), ('{"cornu_flow": 99}', "99")]:
        assert cause in editor.ask("save", 400, path="flow.json", text=text, replace=True)["error"]
    large = json.dumps({"cornu_flow": 1, "note": "x" * 2**20, "nodes": {}})
    assert "1 MB" in editor.ask("save", 413, path="flow.json", text=large, replace=True)["error"]
    assert (folder / "flow.json").read_text() == COPY
    assert "deep" in editor.ask("run", 400, text=flow_text(**deep["nodes"]))["error"]
    text = flow_text(again=node("subflow", file="self.json"))
    (folder / "self.json").write_text(text)
    assert any("itself" in state["error"] for state in editor.preview(text).values())


def test_a_run_can_be_stopped_and_leaves_no_file(editor, folder):
    nodes = {"count": node("counter"), "out": node("write", {"data": "count"}, path="out.csv")}
    text, before = json.dumps({"cornu_flow": 1, "steps": 10**9, "nodes": nodes}), contents(folder)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(editor.ask, "run", text=text, task=7)
        while not running.done() and editor.ask("progress")["done"] == 0:
            time.sleep(0.01)
        editor.ask("stop", task=7)
        assert not running.result()["ended"]
    assert contents(folder) == before


def test_the_command_says_why_it_cannot_start(cornu, editor, folder):
    def refusal(*words, status=1):
        return cornu(
            "edit", "--no-browser", "--device=cpu", *words, cwd=folder, status=status, timeout=60
        ).stderr

    assert "in use" in refusal("--port", editor.port)
    assert "keeps to the folder" in refusal("link.json")
    assert "--port" in refusal("--port=http", status=2)
    assert "b.json" in refusal("a.json", "b.json", status=2)


def test_other_commands_start_without_the_library():
    needs = subprocess.run(["readelf", "-d", COMMAND], capture_output=True, text=True, check=True)
    assert "jansson" in needs.stdout
    assert "microhttpd" not in needs.stdout
