"""Flows, written briefly."""

import json


def node(kind, inputs=None, flow=None, **parameters):
    inside = {"flow": {"nodes": flow}} if flow is not None else {}
    return {"type": kind, "inputs": inputs or {}, "parameters": parameters, **inside}


def write(source, path, **parameters):
    return node("write", {"data": source}, path=path, **parameters)


def add(image, **parameters):
    return node("filter.arithmetic", {"image": image}, operator="add", **parameters)


def inside(middle, **output):
    """The nodes of a subflow from x through `middle` to y."""
    return {
        "x": node("input"),
        "middle": middle,
        "y": node("output", {"value": "middle"}, **output),
    }


def text(nodes, **keys):
    return json.dumps({"cornu_flow": 1, **keys, "nodes": nodes})
