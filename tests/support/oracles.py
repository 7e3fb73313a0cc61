"""Slow, plain versions of the kernels. They share only constants with them."""

import numpy as np

from inkbus.models.features import field as fields
from inkbus.models.features.field import BINS, SIZE
from inkbus.models.features.graph import MASS
from inkbus.models.matching import ensemble


def frame(strokes):
    """Of a drawing without specks."""
    points = np.concatenate(strokes)
    sides = np.ptp(points, axis=0)
    stretch = np.minimum(np.sqrt(sides.max() / np.maximum(sides, 1e-30)), 2.5)
    return (*(points.min(0) + points.max(0)) / 2, *(29 / sides.max() * stretch))


def field(strokes, frame):
    """Cells of ink, by row, column and direction."""
    out = np.zeros((SIZE, SIZE, BINS))

    def deposit(place, direction, amount):
        if place.min() >= 0 and place.max() < SIZE - 1:
            across, down = (np.maximum(0, 1 - np.abs(np.arange(SIZE) - value)) for value in place)
            turn = np.abs((np.arange(BINS) - direction + BINS / 2) % BINS - BINS / 2)
            out[...] += amount * np.einsum("y,x,b->yxb", down, across, np.maximum(0, 1 - turn))

    for stroke in strokes:
        path = (stroke - frame[:2]) * frame[2:] + (SIZE - 1) / 2
        path = np.floor(path * 1024 + 0.4831) / 1024
        gone = np.r_[0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()]
        for i in np.flatnonzero(np.diff(gone)):
            length = np.linalg.norm(path[i + 1] - path[i])
            reach = max(0, (fields.WINDOW - length) / 2)
            start = max(gone[i] - reach, gone[max(0, i - fields.WINDOW_POINTS)])
            stop = min(gone[i + 1] + reach, gone[min(len(gone) - 1, i + 1 + fields.WINDOW_POINTS)])
            dx, dy = (np.diff(np.interp([start, stop], gone, axis))[0] for axis in path.T)
            ink, samples = length * np.hypot(dx, dy) / (stop - start), int(np.ceil(length / fields.STEP))
            for share in (np.arange(samples) + 0.5) / samples:
                deposit(
                    path[i] + share * (path[i + 1] - path[i]),
                    np.arctan2(dy, dx) * BINS / np.pi,
                    ink / samples,
                )
        for direction in range(BINS):
            lacking = max(0, fields.DOT - np.ptp(path, axis=0).max())
            deposit((path.min(0) + path.max(0)) / 2, direction, lacking / 4)
    return out


def star_graph(field, hog):
    levels = field.astype(float)
    folded = (np.roll(levels, 1, 2) + 2 * levels + np.roll(levels, -1, 2))[..., ::2]
    padded, side = np.pad(folded, ((SIZE, SIZE), (SIZE, SIZE), (0, 0))), hog.cells * hog.pitch
    edges = np.arange(hog.grid + 1) * SIZE // hog.grid
    descriptors, places = [], []
    for row, column in np.ndindex(hog.grid, hog.grid):
        ys, xs = np.mgrid[edges[row] : edges[row + 1], edges[column] : edges[column + 1]]
        ink = levels[ys, xs].sum(2)
        if ink.sum() >= 200:
            centre = np.array([np.average(xs, weights=ink), np.average(ys, weights=ink)]) + 0.5
            left, top = np.floor(centre + 0.5 - side / 2).astype(int) + SIZE
            patch = padded[top : top + side, left : left + side]
            histograms = patch.reshape(hog.cells, hog.pitch, hog.cells, hog.pitch, -1).sum((1, 3)).ravel()
            descriptors.append(MASS * histograms / max(1, histograms.sum()))
            places.append(np.floor(centre * 256 / SIZE))
    return np.reshape(descriptors, (-1, hog.width)), np.reshape(places, (-1, 2))


def pooled(graph):
    x, y = graph.places.T / 256
    shares = np.array([(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y])
    return np.minimum(255, np.sqrt(1024 * shares @ graph.descriptors / len(x))).ravel()


def affinities(a, b):
    """(nodes of a, nodes of b), from the L1 distance of descriptors and the squared distance of places."""
    first, second = a.descriptors[:, None].astype(int), b.descriptors[None].astype(int)
    overlap = (first.sum(2) + second.sum(2) - np.abs(first - second).sum(2)) // 2
    apart = ((a.places[:, None].astype(int) - b.places[None]) ** 2).sum(2) // 64
    return np.maximum(0, overlap - apart)


def class_score(query, graphs, weights, biases):
    scores = []
    for graph, node_weights, bias in zip(graphs, weights, biases, strict=True):
        similarity = np.exp((affinities(query, graph) - MASS) / ensemble.FALLOFF)
        scores.append(similarity.max(1).mean() + similarity.max(0) @ node_weights[: len(graph.places)] + bias)
    return np.logaddexp.reduce(ensemble.SHARPNESS * np.array(scores)) / ensemble.SHARPNESS


def two_step(query, target, within):
    """(query's nodes, target's nodes): equation 2 times 3, for the D nearest that overlap at all."""
    first, second = query.descriptors[:, None].astype(int), target.descriptors[None].astype(int)
    distances = np.abs(first - second).sum(2)
    last = np.sort(distances)[:, : within.nearest].max(1, keepdims=True)
    apart = ((query.places[:, None].astype(int) - target.places[None]) ** 2).sum(2)
    product = np.exp(-apart / within.spread**2) / (1 + np.exp(within.steepness * distances / MASS))
    return np.where((distances <= last) & (distances < 2 * MASS), product, 0)


def side(similarities):
    """Equation 4, times the share of the target's nodes that are matched."""
    matched = set(similarities.argmax(1)[similarities.any(1)])
    return similarities.max(1).mean() * len(matched) / similarities.shape[1]
