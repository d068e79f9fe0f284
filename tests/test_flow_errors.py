"""cornu run: what is wrong with a flow is found before anything runs, and the node is named."""

import json

import numpy as np
import pytest

from flows import add, inside, node, text, write

SOUND = {
    "frames": node("read", path="in.npy"),
    "small": node("fill", size="4x3"),
    "number": node("constant", value="5mm"),
    "list": node("cnn.list"),
    "step": node("counter"),
    "print": write("step", "-"),
    "save": write("frames", "out.npy"),
}
CROP = node("filter.crop", {"image": "x"}, size="4x3")

MISTAKES = [
    (node("filter.sobl"), "there is no type of node 'filter.sobl'"),
    (node("filter.sobel"), "image: nothing is wired to it"),
    (node("filter.sobel", {"image": "nobody"}), "image: there is no node 'nobody'"),
    (node("filter.sobel", {"image": "frames.x"}), "image: 'frames' has no output x"),
    (node("filter.sobel", {"image": "save"}), "image: 'save' has no output"),
    (node("filter.sobel", {"picture": "frames"}), "no input or parameter 'picture'"),
    (node("filter.sobel", {"image": "list"}), "it takes images, but 'list' gives tables"),
    (node("filter.threshold", {"image": "frames"}), "level: a value is required"),
    (node("filter.blur", {"image": "frames"}, sigma=-1), "sigma: -1 is out of range"),
    (node("filter.blur", {"image": "frames"}, sigma=1, sgima=1), "no parameter 'sgima'"),
    (node("filter.blur", {"image": "frames", "sigma": "frames"}), "sigma: it takes scalars"),
    (node("filter.blur", {"image": "frames", "sigma": "number"}), "'5mm' is not a number"),
    (node("cnn.run", **{"max-time": 1, "max_time": 2}), "max_time: it is given twice"),
    (node("cnn.run", {"max-time": "step", "max_time": "step"}), "max_time: it is wired twice"),
    (node("cnn.run", {"image": "frames"}, template="Nothing"), "template: "),
    (
        node("cnn.run", {"image": "frames", "state": "small"}, template="Recall"),
        "state is 4x3, but image is 8x6",
    ),
    (add("bad", value=1), "a cycle without a delay: bad -> bad"),
    (node("delay", {"value": "frames", "initial": "bad"}), "a cycle without a delay"),
    (node("delay", {"value": "frames", "initial": "number"}), "value gets images, but initial"),
    (node("switch", {"if_true": "frames", "if_false": "small"}), "8x6, but if_false is 4x3"),
    (node("reduce", {"data": "list"}), "column: name one"),
    (node("read", path="absent.tif"), "absent.tif: No such file"),
    (node("read", {"path": "number"}), "path: it is needed before the flow runs"),
    (node("read", path="-"), "raw: a pipe gives bare frames"),
    (write("frames", "in.npy"), "it would replace in.npy, which 'frames' reads"),
    (write("frames", "./out.npy"), "'save' writes to out.npy too"),
    (write("list", "flow.json", format="csv"), "would replace the flow"),
    (node("stereo.profile", trace="a.trace", output="flow.json"), "flow.json would replace"),
    (node("stereo.profile", trace="a.trace", output="absent/x.json"), "x.json: cannot write"),
    (write("frames", "x.csv"), "write images to"),
    (write("frames", "absent/x.tif"), "cannot write it"),
    (node("subflow"), 'either a "flow" or a file'),
    (node("subflow", file="flow.json"), "flow.json includes itself"),
    (node("repeat", {"x": "frames"}, inside(CROP)), "nothing to repeat"),
    (node("repeat", {"x": "frames"}, inside(CROP, feeds="x")), "y is 4x3, but x is 8x6"),
]


@pytest.fixture
def refuse(cornu, tmp_path):
    """Gives the one line of the message. Nothing was printed or written."""
    np.save(tmp_path / "in.npy", np.zeros((2, 6, 8), "u1"))

    def refuse_flow(content, *flags):
        (tmp_path / "flow.json").write_text(content)
        before = sorted(tmp_path.iterdir())
        done = cornu("run", "flow.json", *flags, status=None)
        assert done.returncode in (1, 2)
        assert (done.stdout, done.stderr.count("\n")) == ("", 1)
        assert sorted(tmp_path.iterdir()) == before
        return done.stderr

    return refuse_flow


@pytest.mark.parametrize(("bad", "message"), MISTAKES, ids=[case[1] for case in MISTAKES])
def test_a_mistake_names_its_node(refuse, bad, message):
    complaint = refuse(text({**SOUND, "bad": bad}))
    assert complaint.startswith("cornu: node 'bad': ")
    assert message in complaint


def test_a_cycle_is_spelled_out(refuse):
    nodes = {name: add(source, value=1) for name, source in ["ac", "ba", "cb"]}
    assert "a -> b -> c -> a" in refuse(text(nodes))


def test_a_node_in_a_subflow_is_named_in_full(refuse):
    nodes = {**SOUND, "part": node("subflow", {"x": "list"}, inside(add("x", value=1)))}
    assert "node 'part/middle': image: it takes images" in refuse(text(nodes))


def test_a_failure_on_the_way_leaves_no_file(refuse):
    body = inside(node("calculate", {"a": "x", "b": "less"}, operator="divide"))
    body["less"] = node("calculate", {"a": "x"}, b=-1)
    nodes = {**SOUND, "print": node("subflow", {"x": "step"}, body)}
    assert "node 'print/middle': divide of 1 and 0" in refuse(text(nodes))


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("nobody.x=1", "there is no node 'nobody'"),
        ("frames.x=1", "node 'frames': read has no parameter 'x'"),
        ("small.value=many", "node 'small': value: 'many' is not a number"),
        ("frames", "is not NODE.PARAMETER=VALUE"),
    ],
)
def test_a_wrong_override(refuse, flag, message):
    assert message in refuse(text(SOUND), "--set", flag)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("// note\n{}", "JSON has no comments"),
        ('{"cornu_flow": 1,\n"nodes": {},}', "line 2: this is not valid JSON"),
        ('{"cornu_flow": 1, "nodes": {"a": {"type": "counter"}, "a": {}}}', "duplicate"),
        ("[]", "this is not a flow"),
        ('{"cornu_flow": 2, "wires": []}', "version 2 of the format"),
        ('{"cornu_flow": 1}', 'no "nodes"'),
        (text([]), '"nodes" must be an object'),
        (text({}, steps=0), '"steps" must be a whole number'),
        (text({}, titel="x"), '"titel" is not one of the keys'),
        (text({"a.b": node("counter")}), "'a.b' cannot name a node"),
        (text({"a": 3}), "node 'a': it must be an object"),
        (text({"a": node("constant", value=[1])}), "node 'a': value: a value is text"),
        (text({"a": node("reduce", {"data": 1})}), "node 'a': data: a wire is text"),
        ("[" * 100000, "nested too deeply"),
        (text({}, editor=json.loads('{"a":' * 99 + "1" + "}" * 99)), "nested too deeply"),
    ],
    ids=lambda value: value[:30],
)
def test_a_malformed_flow(refuse, content, message):
    complaint = refuse(content)
    assert complaint.startswith("cornu: flow.json: ")
    assert message in complaint


def test_subflows_nest_sixteen_deep_and_no_more(cornu, refuse, tmp_path):
    nodes = {"n": node("counter"), "print": write("n", "-")}
    for _ in range(16):
        nodes = {"part": node("subflow", flow=nodes)}
    (tmp_path / "deep.json").write_text(text(nodes))
    assert cornu("run", "deep.json").stdout.startswith("step,value\n0,0")
    assert "nested too deeply" in refuse(text({"part": node("subflow", flow=nodes)}))
    assert "nested too deeply" in refuse(text({"part": node("subflow", file="deep.json")}))


def test_files_that_include_each_other(refuse, tmp_path):
    (tmp_path / "other.json").write_text(text({"back": node("subflow", file="link.json")}))
    (tmp_path / "link.json").symlink_to("flow.json")
    complaint = refuse(text({"there": node("subflow", file="other.json")}))
    assert "node 'there/back': link.json includes itself" in complaint


def test_includes_cannot_multiply_without_end(refuse, tmp_path):
    for level in range(12):
        nodes = {f"n{i}": node("subflow", file=f"{level + 1}.json") for i in range(9)}
        (tmp_path / f"{level}.json").write_text(text(nodes if level < 11 else {}))
    assert "may have 2000 nodes" in refuse(text({"all": node("subflow", file="0.json")}))


def test_the_layout_keeps_everything_and_a_change_takes_one_line(cornu, tmp_path):
    def layout(value):
        constant = {"parameters": {"value": value}, "label": '"µ"\n<b>', "type": "constant"}
        flow = {"editor": {"b": [1, {"c": None}], "a": 0.1}, "nodes": {"k": constant}}
        (tmp_path / "flow.json").write_text(json.dumps({**flow, "cornu_flow": 1}))
        printed = cornu("run", "flow.json", "--print").stdout
        assert json.loads(printed) == {**flow, "cornu_flow": 1}
        return printed.splitlines()

    changed = [new for old, new in zip(layout(0.1), layout(0.3), strict=True) if old != new]
    assert changed == ['        "value": 0.3']
