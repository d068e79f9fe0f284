"""The definition of a template in Cornu's JSON: Euler's method in NumPy, in double precision."""

import numpy as np
from scipy import ndimage as nd

SHADES = {"white": -1.0, "black": 1.0}


def as_matrix(weights):
    weights = np.array(weights, float)
    return weights.reshape(round(weights.size**0.5), -1)


def padded(plane, boundary):
    if boundary in ("zeroflux", "periodic"):
        return np.pad(plane, 3, "edge" if boundary == "zeroflux" else "wrap")
    return np.pad(plane, 3, constant_values=float(SHADES.get(boundary, boundary)))


def function_of(term, d):
    if "steps" in term:
        x, y = np.transpose(term["steps"])
        return y[np.searchsorted(x[:-1], d)]
    if "points" in term:
        x, y = np.transpose(term["points"])
        piece = np.searchsorted(x[1:-1], d)
        return y[piece] + (d - x[piece]) * (np.diff(y) / np.diff(x))[piece]
    return d


def term_sum(term, signal, boundary):
    weights, plane = as_matrix(term["weights"]), signal(term["of"])
    framed, (height, width), radius = padded(plane, boundary), plane.shape, len(weights) // 2
    if len(term.keys() - {"delay"}) == 2:
        return nd.correlate(framed, weights)[3:-3, 3:-3]
    total = 0
    for row, column in np.argwhere(weights):
        d = framed[3 + row - radius :, 3 + column - radius :][:height, :width]
        if "minus" in term:
            d = d - signal(term["minus"])
        if "subtracted_from" in term:
            d = signal(term["subtracted_from"]) - d
        factor = d if term.get("times_argument") else 1
        total = total + weights[row, column] * function_of(term, d) * factor
    return total


def solve(template, image, state=None, previous=None, bias=0, mask=False):
    """The output layer's y after the template's time."""
    layers, dt = template.get("layers", [template]), template["dt"]
    u = image.astype(float)

    def start(port):
        given = {"image": u, "state": state}.get(port, SHADES.get(port, port))
        return np.broadcast_to(np.array(given, float), u.shape)

    def output(x):
        return np.where(x > 0, 1.0, -1) if template.get("activation") == "sign" else x.clip(-1, 1)

    def slope(index, step):
        layer = layers[index]
        total = layer.get("z", 0) + bias - history[-1][index]
        linear = [{"weights": layer[k], "of": of} for k, of in ["Ay", "Bu"] if k in layer]
        for term in linear + layer.get("terms", []):
            then = step - round(term.get("delay", 0) / dt)

            def signal(name, then=then):
                if name == "u":
                    return previous.astype(float) if then < 0 else u
                x = history[max(then, 0)][int(name[1:] or index + 1) - 1]
                return x if name[0] == "x" else output(x)

            total = total + term_sum(term, signal, template.get("boundary", "zeroflux"))
        return np.where(mask, 0, total / layer.get("tau", 1))

    history = [[start(layer.get("initial", "image")) for layer in layers]]
    for step in range(round(template["time"] / dt)):
        history.append([x + dt * slope(i, step) for i, x in enumerate(history[-1])])
    return output(history[-1][template.get("output_layer", len(layers)) - 1])
