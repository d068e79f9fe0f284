"""What each built-in template is for, in SciPy's terms. Images are True or +1 where black."""

import numpy as np
from scipy import fft
from scipy import ndimage as nd

SQUARE = np.ones((3, 3), bool)
CROSS = nd.generate_binary_structure(2, 1)
ELL = np.array([[0, 1, 0], [0, 1, 1], [0, 0, 0]], bool)


def neighbours(p):
    return nd.correlate(p.astype(int), SQUARE.astype(int), mode="constant") - p


def matches(p, pattern):
    """The pattern is 3x3 in row order: # black, o white, . either."""
    padded, (height, width) = np.pad(p, 1), p.shape
    found = np.ones_like(p)
    for index, mark in enumerate(pattern.replace(" ", "")):
        if mark != ".":
            found &= padded[index // 3 :, index % 3 :][:height, :width] == (mark == "#")
    return found


def counted_along_rows(p):
    dots = np.zeros_like(p)
    for row, line in zip(dots, p, strict=True):
        row[::-1][: 2 * nd.label(line)[1] : 2] = True
    return dots


def counted_along_diagonals(p):
    dots = np.zeros_like(p)
    rows, columns = np.indices(p.shape)
    for offset in range(1 - p.shape[0], p.shape[1]):
        line = columns - rows == offset
        dots[line] = counted_along_rows(p[line][None])[0]
    return dots


def shadow(p, axis, step):
    order = tuple(slice(None, None, step if each == axis else 1) for each in (0, 1))
    return np.logical_or.accumulate(p[order], axis)[order]


def convex(p):
    grown = p | (neighbours(p) >= 4)
    return p if (grown == p).all() else convex(grown)


def spread(seeds, free, structure):
    return nd.binary_propagation(seeds, np.array(structure, bool), mask=free)


BINARY = {
    "Edge": lambda p: p & ~nd.binary_erosion(p, SQUARE, border_value=1),
    "Corner": lambda p: p & (neighbours(p) <= 3),
    "DeadEnd": lambda p: p & (neighbours(p) <= 1),
    "Junction": lambda p: p & (neighbours(p) >= 3),
    "IsolatedPixels": lambda p: p & (neighbours(p) == 0),
    "RemoveIsolatedPixels": lambda p: p & (neighbours(p) > 0),
    "AtLeast8of9": lambda p: neighbours(p) + p >= 8,
    "Majority": lambda p: nd.median_filter(p, 3, mode="nearest"),
    "RightContour": lambda p: matches(p, "... ##o ..."),
    "LocalSouthernElement": lambda p: matches(p, "... .#. ooo"),
    "LocalConcavePlace": lambda p: matches(p, "... ### #o.") | matches(p, "... ### .o#"),
    "PatternMatch": lambda p: matches(p, "#o# .#. #o#"),
    "DiagonalLineDetector": lambda p: matches(p, "o.# .#. #.o"),
    "DiagonalLineRemover": lambda p: matches(p, "o.o .#. o.o"),
    "VerticalLineRemover": lambda p: matches(p, ".o. .#. .o."),
    "PeelLeft": lambda p: matches(p, "... ##. ..."),
    "HorizontalLine": lambda p: nd.binary_opening(p, np.ones((1, 2))),
    "Erosion4": lambda p: nd.binary_erosion(p, CROSS),
    "Dilation4": lambda p: nd.binary_dilation(p, CROSS),
    "Erosion8": lambda p: nd.binary_erosion(p, SQUARE),
    "Dilation8": lambda p: nd.binary_dilation(p, SQUARE),
    "ErosionL": lambda p: nd.binary_erosion(p, ELL),
    "DilationL": lambda p: nd.binary_dilation(p, ELL),
    "Increase": lambda p: nd.binary_dilation(p, SQUARE),
    "HoleFiller": nd.binary_fill_holes,
    "ConcaveLocationFiller": convex,
    "ConcentricContours": lambda p: nd.distance_transform_cdt(np.pad(p, 1), "taxicab")[1:-1, 1:-1]
    % 2
    == 1,
    "ShadowLeft": lambda p: shadow(p, 1, -1),
    "ShadowRight": lambda p: shadow(p, 1, 1),
    "ShadowDown": lambda p: shadow(p, 0, 1),
    "ShadowUp": lambda p: shadow(p, 0, -1),
    "ShadowVertical": lambda p: p | p.any(0),
    "CCDHorizontal": counted_along_rows,
    "CCDVertical": lambda p: counted_along_rows(p.T).T,
    "CCDDiagonal": counted_along_diagonals,
    "LogicNot": np.logical_not,
    "FillBlack": np.ones_like,
    "FillWhite": np.zeros_like,
}


def life(p):
    return (neighbours(p) == 3) | (p & (neighbours(p) == 2))


BINARY["Life"] = BINARY["LifeOneLayer"] = life
BINARY["Histogram"] = lambda p: np.sort(p)[:, ::-1]

CENTER_PATTERNS = ["o.. o## o..", "ooo o#. o.#", "ooo .#. .#.", "ooo .#o #.o"]
CENTER_PATTERNS += [pattern[::-1] for pattern in CENTER_PATTERNS]
for number, peeled in enumerate(CENTER_PATTERNS, 1):
    BINARY[f"Center{number}"] = lambda p, peeled=peeled: p & ~matches(p, peeled)
for way in ["N", "NE", "E", "SE", "S", "SW", "W", "NW"]:
    offset = (("S" in way) - ("N" in way), ("E" in way) - ("W" in way))
    BINARY[f"Shift{way}"] = lambda p, offset=offset: nd.shift(p, offset, order=0, mode="nearest")

# The state, made from the image p and some marks m; and the result from p and that state.
PAIRS = {
    "LogicAnd": (lambda p, m: m, np.logical_and),
    "LogicOr": (lambda p, m: m, np.logical_or),
    "LogicDiff": (lambda p, m: m, lambda p, s: s & ~p),
    "LogicOrNot": (lambda p, m: m, lambda p, s: s | ~p),
    "Recall": (lambda p, m: p & m, lambda p, s: spread(s, p, SQUARE)),
    "GlobalConnectivity": (lambda p, m: p & ~m, lambda p, s: p & ~spread(p & ~s, p, CROSS)),
    "MaskedShadow": (lambda p, m: m & ~p, lambda p, s: spread(s, ~p, [[1, 1, 0]])),
    "MaskedErase": (lambda p, m: np.ones_like(p), lambda p, s: shadow(p, 1, 1)),
}


# The result from the image p and the frame q before it.
MOTIONS = {
    "MotionDifference": lambda p, q: p & ~q & (neighbours(p) - neighbours(q) >= 2),
    "MotionRight": lambda p, q: p & nd.shift(q, (0, 1), order=0),
}


def blurred(g, weights):
    return nd.correlate(g, np.array(weights), mode="nearest")


def mirrored(corner):
    return np.pad(corner, (0, len(corner) - 1), mode="reflect")


def differences(g):
    """From each of the eight neighbours."""
    ways = [way for way in np.ndindex(3, 3) if way != (1, 1)]
    return np.array([nd.shift(g, np.subtract(way, 1), order=0, mode="nearest") - g for way in ways])


def peaks(g):
    around = nd.maximum_filter(
        g, footprint=np.arange(9).reshape(3, 3) != 4, mode="constant", cval=-1
    )
    return np.where(g > around, 1, -1)


def perona_malik(g):
    """The explicit scheme, with a conductance that falls to nothing at a difference of 0.3."""
    nearness = np.array([0.5, 1, 0.5, 1, 1, 0.5, 1, 0.5])[:, None, None]
    for _ in range(20):
        d = differences(g)
        g = g + 0.1 * (nearness * d * np.maximum(1 - abs(d) / 0.3, 0)).sum(0)
    return g


def less_surround(g):
    """A resistive grid solves (1 - 4 laplacian) surround = g, which cosines make diagonal."""
    rows, columns = (2 - 2 * np.cos(np.pi * np.arange(n) / n) for n in g.shape)
    return g - fft.idctn(fft.dctn(g) / (1 + 4 * (rows[:, None] + columns)))


HALFTONE_5 = [[0.0049, 0.014, 0.0198], [0.014, 0.0648, 0.092], [0.0198, 0.092, 0.162]]

# The result from a grey image g and a grey state s, and the largest error.
GREY = {
    "EdgeGray": (lambda g, s: np.sign(9 * (g - nd.uniform_filter(g, 3, mode="nearest")) - 0.5), 0),
    "Threshold": (lambda g, s: np.sign(g - 0.4), 0),
    "ThresholdInput": (lambda g, s: np.sign(g - 0.4), 1e-4),
    "Diffusion": (lambda g, s: nd.gaussian_filter(g, 3.5**0.5), 0.06),
    "Laplace": (lambda g, s: nd.gaussian_filter(g, 2), 0.06),
    "LowPass": (lambda g, s: blurred(g, np.outer([1, 2, 1], [1, 2, 1]) / 16), 1e-6),
    "InverseHalftone3": (lambda g, s: blurred(g, mirrored([[0.07, 0.1], [0.1, 0.32]])), 1e-6),
    "InverseHalftone5": (lambda g, s: blurred(g, mirrored(HALFTONE_5)), 1e-6),
    "Invert": (lambda g, s: -g, 1e-6),
    "Mult": (lambda g, s: g / 4, 1e-6),
    "Add": (lambda g, s: (s + g).clip(-1, 1), 1e-6),
    "Sub": (lambda g, s: (s - g).clip(-1, 1), 1e-6),
    "Blend": (lambda g, s: 0.9 * s + 0.1 * g, 1e-6),
    "Median": (lambda g, s: nd.median_filter(g, 3, mode="nearest"), 0.5 / 127.5),
    "AnisotropicDiffusion": (lambda g, s: perona_malik(g), 1e-4),
    "Gradient": (lambda g, s: np.sign(abs(differences(g)).sum(0) - 1.8), 0),
    "GradientMagnitude": (lambda g, s: abs(differences(g)).mean(0), 1e-6),
    "Contour": (lambda g, s: np.sign((abs(differences(g)) * 127.5 > 22.5).sum(0) - 2.5), 0),
    "LocalMaxima": (lambda g, s: peaks(g), 0),
    "LocalMinima": (lambda g, s: peaks(-g), 0),
    "GlobalMaximum": (lambda g, s: np.full_like(g, g.max()), 1e-3),
    "GlobalMinimum": (lambda g, s: np.full_like(g, g.min()), 1e-3),
    "GreyDilation": (lambda g, s: nd.grey_dilation(g, 3), 1e-3),
    "GreyErosion": (lambda g, s: nd.grey_erosion(g, 3), 1e-3),
    "Retina": (lambda g, s: (2 * less_surround(g)).clip(-1, 1), 1e-3),
}
