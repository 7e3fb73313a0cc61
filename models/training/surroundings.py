"""What people draw round their subject. Each function adds to the ink that it is given."""

import math

from inkbus.models.jit import kernel
from inkbus.models.training.trail import Trail, about, add_line, between, bounds, chance


@kernel
def add_ground(trail: Trail) -> None:
    """A line, a hill, waves or grass underfoot, or a horizon behind."""
    left, top, right, bottom, size = bounds(trail)
    reach = between(0.0, 0.7) * size
    x0, x1 = left - reach * between(0.3, 1.3), right + reach * between(0.3, 1.3)
    y, slope, kind = bottom + between(-0.04, 0.08) * size, about(0.03) * (x1 - x0), between(0.0, 1.0)
    if kind < 0.6:
        for _ in range(2 if chance(0.12) else 1):
            add_line(trail, x0, y - slope / 2, x1, y + slope / 2, 0.025, True)
            y += between(0.01, 0.12) * size
    elif kind < 0.7:
        y = top + (bottom - top) * between(0.55, 0.95)
        add_line(trail, x0 - 0.1 * size, y + about(0.02), left, y, 0.03, True)
        add_line(trail, right, y, x1 + 0.1 * size, y + about(0.02), 0.03, True)
    else:
        steps, height = int(between(16.0, 60.0)), between(0.01, 0.05) * size
        pace, droop = math.pi if chance(0.4) else between(0.4, 1.5), max(0.0, about(0.15)) * size
        for k in range(steps + 1):
            t = k / steps
            rise = height * math.cos(pace * k) * between(0.6, 1.3) - droop * (2 * t - 1) ** 2
            trail.append((x0 + (x1 - x0) * t, y + slope * (t - 0.5) - rise, k == 0))
    for _ in range(int(between(3.0, 14.0)) if chance(0.15) else 0):
        x = between(x0, x1)
        add_line(trail, x, y, x + about(0.02), y - between(0.03, 0.1) * size, 0.1, True)


@kernel
def _add_oval(trail: Trail, x: float, y: float, wide: float, high: float, bumps: int) -> None:
    first, sweep = between(0.0, 2 * math.pi), 2 * math.pi * between(0.97, 1.08)
    for k in range(41):
        angle = first + sweep * k / 40
        swell = 1 + 0.25 * abs(math.sin(bumps * angle / 2)) + 0.02 * math.sin(3 * k / 7 + first)
        trail.append((x + wide * swell * math.cos(angle), y + high * swell * math.sin(angle), k == 0))


@kernel
def add_frame(trail: Trail) -> None:
    """A box round it all, in one stroke or four; or a ring."""
    left, top, right, bottom, size = bounds(trail)
    margin = between(0.04, 0.35) * size
    spare = (right - left - bottom + top) / 2 * (between(0.0, 1.0) if chance(0.6) else 0.0)
    across, down = margin + max(0.0, -spare), margin + max(0.0, spare)
    left, right = left - across * between(0.6, 1.4), right + across * between(0.6, 1.4)
    top, bottom = top - down * between(0.6, 1.4), bottom + down * between(0.6, 1.4)
    if chance(0.15):
        _add_oval(
            trail, (left + right) / 2, (top + bottom) / 2, (right - left) * 0.6, (bottom - top) * 0.6, 0
        )
        return
    lifts, slop = chance(0.4), between(0.003, 0.03) * size
    x, y = left + about(slop), top + about(slop)
    for side in range(4):
        x1, y1 = (right if side < 2 else left) + about(slop), (top if side % 3 == 0 else bottom) + about(slop)
        add_line(trail, x, y, x1, y1, 0.012, lifts or side == 0)
        x, y = (x1 + about(slop), y1 + about(slop)) if lifts else (x1, y1)


@kernel
def add_sun(trail: Trail) -> None:
    """In an upper corner: a whole sun, a quarter of one, or a cloud."""
    left, top, right, _, size = bounds(trail)
    radius, side, kind = between(0.05, 0.15) * size, 1 if chance(0.5) else -1, between(0.0, 1.0)
    x = (right if side > 0 else left) + side * between(-0.05, 0.4) * size
    y = top - between(-0.05, 0.35) * size
    first, sweep = between(0.0, 1.0), 2 * math.pi
    if kind < 0.15:
        _add_oval(trail, x, y, 1.5 * radius, 0.7 * radius, int(between(5.0, 9.0)))
        return
    if kind < 0.35:
        x, y, radius = x + side * radius, y - radius, 1.7 * radius
        first, sweep = math.pi / 2 if side > 0 else 0.0, math.pi / 2
        for k in range(9):
            angle = first + sweep * k / 8
            trail.append((x + radius * math.cos(angle), y + radius * math.sin(angle), k == 0))
    else:
        _add_oval(trail, x, y, radius, radius * between(0.85, 1.15), 0)
    rays, near, far = int(between(6.0, 12.0) * max(0.5, sweep / 6)), between(1.0, 1.4), between(1.6, 2.2)
    for k in range(rays):
        angle = first + sweep * (k + 0.5 + about(0.12)) / rays
        dx, dy = radius * math.cos(angle), radius * math.sin(angle)
        add_line(trail, x + near * dx, y + near * dy, x + far * dx, y + far * dy, 0.04, True)


@kernel
def add_signature(trail: Trail) -> None:
    """A row of loops or of jagged letters, mostly low on the right."""
    left, top, right, bottom, size = bounds(trail)
    width, height = between(0.2, 0.6) * size, between(0.025, 0.07) * size
    x = (right if chance(0.7) else between(left, right)) - width * between(-0.2, 0.9)
    y = bottom + between(0.02, 0.25) * size if chance(0.85) else top - between(0.08, 0.25) * size
    letters, rise, lifts, joined = int(between(3.0, 9.0)), about(0.12), between(0.0, 0.6), chance(0.6)
    for letter in range(letters):
        tall, loop = height * between(0.5, 1.2) * (2 if chance(0.3) else 1), between(-0.1, 0.5)
        for k in range(8 if joined else 4):
            along, up = k / 8 + loop * math.sin(math.pi * k / 4), (1 - math.cos(math.pi * k / 4)) / 2
            if not joined:
                along, up = between(0.0, 0.75), between(-0.4, 1.2)
            dx = width * (letter + along) / letters
            begins = k == 0 and (letter == 0 or not joined or chance(lifts))
            trail.append((x + dx + 0.2 * tall * up, y - tall * up - rise * dx, begins))
    if chance(0.2):
        add_line(trail, x, y + height / 2, x + width, y + height / 2 - rise * width, 0.04, True)


@kernel
def add_stray_marks(trail: Trail) -> None:
    """Slips of the pen, from a dot to a long scratch, on the drawing or well off it."""
    left, top, right, bottom, size = bounds(trail)
    for _ in range(1 if chance(0.7) else int(between(2.0, 4.0))):
        away = between(0.0, 0.6) * size
        x, y = between(left - away, right + away), between(top - away, bottom + away)
        if chance(0.3):
            x = left - away if chance(0.5) else right + away
        elif chance(0.4):
            y = top - away if chance(0.5) else bottom + away
        length, angle = size * (0.002 if chance(0.2) else between(0.15, 0.8) ** 2), between(0.0, 2 * math.pi)
        for leg in range(1 if chance(0.75) else 3):
            x1, y1 = x + length * math.cos(angle), y + length * math.sin(angle)
            add_line(trail, x, y, x1, y1, 0.1, leg == 0)
            x, y, angle, length = x1, y1, angle + between(1.5, 4.5), length * between(0.4, 1.0)
