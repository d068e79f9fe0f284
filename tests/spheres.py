"""Lorenz-Mie holograms in NumPy and SciPy, after Bohren and Huffman, made without the product.

Lengths are in um, and time goes as exp(-iwt). The light is polarised along x.
"""

import numpy as np
from scipy import fft, special

# Waves at the rim, and the directions of the first two in degrees from x towards y.
NO_ABERRATION = {
    "astigmatism": 0,
    "coma": 0,
    "spherical": 0,
    "astigmatism_angle": 0,
    "coma_angle": 0,
}


def riccati(n, t, outgoing=False):
    """t j_n(t), or t h_n(t), and its derivative."""
    bessel = special.hankel1 if outgoing else special.jv
    now, before = (np.sqrt(np.pi * t / 2) * bessel(n + half, t) for half in (0.5, -0.5))
    return now, before - n * now / t


def coefficients(size, m):
    """The orders n, and a_n and b_n (equations 4.56 and 4.57)."""
    n = np.arange(1, int(size + 4 * size ** (1 / 3) + 5))
    (psi, dpsi), (xi, dxi) = riccati(n, size), riccati(n, size, outgoing=True)
    inner, dinner = riccati(n, m * size)
    a = (m * inner * dpsi - psi * dinner) / (m * inner * dxi - xi * dinner)
    b = (inner * dpsi - m * psi * dinner) / (inner * dxi - m * xi * dinner)
    return n, a, b


def angle_functions(n, angles):
    """pi_n and tau_n, a row for each angle, from Gegenbauer's and Legendre's polynomials."""
    cosine = np.cos(angles)[:, None]
    pi = special.eval_gegenbauer(n - 1, 1.5, cosine)
    return pi, n * (n + 1) * special.eval_legendre(n, cosine) - cosine * pi


def amplitudes(size, m, angles):
    """S1 and S2 at angles of any shape. With m None, those of an opaque disc by Kirchhoff."""
    if m is None:
        argument = np.maximum(size * np.sin(angles), 1e-9)
        disc = size**2 * special.j1(argument) / argument + 0j
        return disc * np.cos(angles), disc
    n, a, b = coefficients(size, m)
    nodes = np.linspace(0, angles.max(), int(30 * len(n) * angles.max()) + 30)
    pi, tau = (f * (2 * n + 1) / (n * (n + 1)) for f in angle_functions(n, nodes))
    return np.interp(angles, nodes, pi @ a + tau @ b), np.interp(angles, nodes, tau @ a + pi @ b)


def free_field(size, m, dx, dy, z):
    """The exact scattered field over the beam (equation 4.45), for lengths times k."""
    n, a, b = coefficients(size, m)
    aside, turn = np.hypot(dx, dy), np.arctan2(dy, dx)
    nodes = np.linspace(aside.min(), aside.max(), 400 + 4 * len(n))
    angles, r = np.arctan2(nodes, z), np.hypot(nodes, z)[:, None]
    pi, tau = angle_functions(n, angles)
    weight = 1j**n * (2 * n + 1) / (n * (n + 1)) * np.exp(-1j * r) / r
    xi, dxi = (weight * f for f in riccati(n, r, outgoing=True))
    sums = (
        1j * a * n * (n + 1) * pi * xi * np.sin(angles)[:, None] / r,
        1j * a * tau * dxi - b * pi * xi,
        b * tau * xi - 1j * a * pi * dxi,
    )
    distance = np.hypot(aside, z)
    wave = np.exp(1j * (distance - z))
    radial, polar, around = (wave * np.interp(aside, nodes, f.sum(axis=1)) for f in sums)
    sine, cosine, c, s = aside / distance, z / distance, np.cos(turn), np.sin(turn)
    outwards = (radial * sine + polar * cosine) * c
    along = (radial * cosine - polar * sine) * c
    return np.array([outwards * c - around * s * s, outwards * s + around * s * c, along])


def diverging_field(size, m, sphere, source, x, y):
    """The scalar far field over the beam, for lengths times k."""
    incoming = np.subtract(sphere, source)
    outgoing = np.stack(np.broadcast_arrays(x - sphere[0], y - sphere[1], -sphere[2]), axis=-1)
    before, after = np.linalg.norm(incoming), np.linalg.norm(outgoing, axis=-1)
    direct = np.linalg.norm(incoming + outgoing, axis=-1)
    angles = np.arccos(np.minimum(outgoing @ incoming / (before * after), 1))
    wave = np.exp(1j * (before + after - direct)) * direct / (-1j * before * after)
    return (sum(amplitudes(size, m, angles)) / 2 * wave)[None]


def wavefront(rho, turn, aberration):
    """In waves."""
    terms = {**NO_ABERRATION, **(aberration or {})}
    first, second = (turn - np.radians(terms[f"{name}_angle"]) for name in ("astigmatism", "coma"))
    return (
        terms["astigmatism"] * rho**2 * np.cos(2 * first)
        + terms["coma"] * (rho**3 - 2 * rho / 3) * np.cos(second)
        + terms["spherical"] * rho**4
    )


def imaged_field(spheres, x, y, rim, aberration):
    """The two components behind an aplanatic lens whose rim has this sine, for lengths times k.

    The period is so long that no ray wraps round into the frame."""
    step, travel = x[1] - x[0], max(abs(s[2]) for s in spheres) * rim / np.sqrt(1 - rim**2)
    shape = [fft.next_fast_len(int(len(axis) + (1.5 * travel + 400) / step)) for axis in (y, x)]
    sy, sx = np.meshgrid(*(2 * np.pi * fft.fftfreq(n, step) for n in shape), indexing="ij")
    inside = np.hypot(sx, sy) <= rim
    sx, sy = sx[inside], sy[inside]
    angles, turn = np.arcsin(np.hypot(sx, sy)), np.arctan2(sy, sx)
    total = 0
    for x0, y0, z, size, m in spheres:
        s1, s2 = amplitudes(size, m, angles)
        phase = z * (np.cos(angles) - 1) + sx * (x[0] - x0) + sy * (y[0] - y0)
        parts = [s1 + s2 + (s2 - s1) * np.cos(2 * turn), (s2 - s1) * np.sin(2 * turn)]
        total = total + np.array(parts) / 2 * np.exp(1j * phase)
    pupil = np.exp(2j * np.pi * wavefront(np.sin(angles) / rim, turn, aberration))
    spectrum = np.zeros((2, *shape), complex)
    spectrum[:, inside] = -2 * np.pi * total * pupil / np.sqrt(np.cos(angles)) / step**2
    return fft.ifft2(spectrum)[:, : len(y), : len(x)]


def hologram(
    spheres,
    shape,
    wavelength,
    pixel,
    index=1.0,
    *,
    na=None,
    aberration=None,
    amplitude=1.0,
    source_distance=None,
    fine=3,
):
    """The intensity in a beam of 1, averaged over each pixel from `fine` samples a side.

    `spheres` has rows of x, y, z, diameter and refractive index. Behind a lens or in a diverging
    beam, the index None makes an opaque disc. `aberration` has keys of NO_ABERRATION."""
    k = 2 * np.pi * index / wavelength
    y, x = (k * pixel * (np.arange(-1, n * fine + 1) - (fine - 1) / 2) / fine for n in shape)
    scaled = [(k * a, k * b, k * z, k * d / 2, n and n / index) for a, b, z, d, n in spheres]
    if na:
        field = imaged_field(scaled, x, y, na / index, aberration)
    elif source_distance:
        source = (x.mean(), y.mean(), k * source_distance)
        field = sum(diverging_field(*s[3:], s[:3], source, x, y[:, None]) for s in scaled)
    else:
        field = sum(free_field(*s[3:], x - s[0], y[:, None] - s[1], s[2]) for s in scaled)
    field = amplitude * field
    field[0] += 1
    light = (abs(field) ** 2).sum(axis=0)
    # A 24th of the second difference turns a sample into the mean over its cell.
    light = light[1:-1] + np.diff(light, 2, axis=0) / 24
    light = light[:, 1:-1] + np.diff(light, 2, axis=1) / 24
    return light.reshape(shape[0], fine, shape[1], fine).mean(axis=(1, 3))
