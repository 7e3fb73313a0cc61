"""The gradient field (equation 1): the edges' orientations, spread smoothly over the whole map."""

import math

import numpy as np
from scipy.ndimage import gaussian_filter

from inkbus.models.arrays import Floats, Mask
from inkbus.models.jit import kernel
from inkbus.models.photos.contrast import structure


def gradient_field(edges: Mask) -> Floats:
    """Θ at every pixel: the direction across the edges, from 0 to π. The map's width must be odd.

    An orientation wraps at π, so what is interpolated is the cosine and sine of its double.
    """
    doubled = gaussian_filter(structure(gaussian_filter(edges.astype(np.float32), 0.7)[None]), (0, 1, 1))
    known = doubled / (np.sqrt(doubled[0] ** 2 + doubled[1] ** 2) + np.float32(1e-12))
    cos, sin = (harmonic(each, edges) for each in known)
    return np.asarray(np.arctan2(-sin, -cos) / 2 + np.float32(np.pi / 2))


def harmonic(values: Floats, fixed: Mask) -> Floats:
    """Solve Δu = 0 with u = `values` where `fixed`, and 0 beyond the map: Poisson's equation, unguided."""
    if fixed.shape[1] % 2 == 0:
        raise ValueError("the map's width must be odd")
    side = max(fixed.shape) + 1
    relaxation = 2 / (1 + math.sin(math.pi / side))
    u, rates = np.pad(values * fixed, 1), np.pad(~fixed * np.float32(relaxation), 1)
    # With rows of odd length end to end, every other pixel makes a chessboard.
    flat, red, black = u.reshape(-1), u.ravel()[::2].copy(), u.ravel()[1::2].copy()
    _relax(red, black, rates.ravel()[::2].copy(), rates.ravel()[1::2].copy(), u.shape[1] // 2, 3 * side // 2)
    flat[::2], flat[1::2] = red, black
    return u[1:-1, 1:-1]


@kernel
def _sweep(own: Floats, rates: Floats, up: Floats, left: Floats, right: Floats, down: Floats) -> None:
    for i in range(len(own)):
        own[i] += rates[i] * (np.float32(0.25) * (up[i] + left[i] + right[i] + down[i]) - own[i])


@kernel
def _relax(
    red: Floats, black: Floats, red_rates: Floats, black_rates: Floats, half: int, sweeps: int
) -> None:
    """Successive over-relaxation, one colour at a time."""
    for _ in range(sweeps):
        inner = slice(half + 1, len(black) - half)
        _sweep(red[inner], red_rates[inner], black, black[half:], black[half + 1 :], black[2 * half + 1 :])
        inner = slice(half, len(red) - half - 1)
        _sweep(black[inner], black_rates[inner], red, red[half:], red[half + 1 :], red[2 * half + 1 :])
