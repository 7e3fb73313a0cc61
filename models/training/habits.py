"""Ways of drawing that a game of 20 seconds leaves no time for. Each takes ink of about unit size."""

import math

from inkbus.models.jit import kernel
from inkbus.models.training.trail import Trail, about, between, bounds, chance, stroke_end


@kernel
def tilted(trail: Trail, angle: float) -> Trail:
    cos, sin = math.cos(angle), math.sin(angle)
    return [(cos * x - sin * y, sin * x + cos * y, begins) for x, y, begins in trail]


@kernel
def squeezed(trail: Trail) -> Trail:
    """Much taller or flatter, as things are that must fit into a scene."""
    ratio = math.exp(between(0.25, 0.7) * (1 if chance(0.5) else -1))
    return [(x * ratio, y, begins) for x, y, begins in trail]


@kernel
def _resampled(trail: Trail, step: float) -> Trail:
    """With points `step` apart along each stroke, and its two ends."""
    out, owed = trail[:0], step
    for i in range(len(trail)):
        x, y, begins = trail[i]
        if begins:
            out.append(trail[i])
            owed = step
            continue
        x0, y0, _ = trail[i - 1]
        length = math.hypot(x - x0, y - y0)
        while owed < length:
            out.append((x0 + (x - x0) * owed / length, y0 + (y - y0) * owed / length, False))
            owed += step
        owed -= length
        if i + 1 == len(trail) or trail[i + 1][2]:
            out.append(trail[i])
    return out


@kernel
def shaky(trail: Trail) -> Trail:
    """As with a mouse, or drawn so small that a few straight steps make a curve."""
    if chance(0.5):
        tremor = between(0.002, 0.009)
        return [
            (x + about(tremor), y + about(tremor), b) for x, y, b in _resampled(trail, between(0.02, 0.06))
        ]
    out, least = trail[:0], between(0.06, 0.2)
    for i in range(len(trail)):
        x, y, begins = trail[i]
        ends = i + 1 == len(trail) or trail[i + 1][2]
        if begins or ends or math.hypot(x - out[-1][0], y - out[-1][1]) > least:
            out.append((x + about(0.006), y + about(0.006), begins))
    return out


@kernel
def traced(trail: Trail) -> Trail:
    """Some or all of the strokes gone over again, never quite on the line."""
    out, slip, share, start = trail[:], between(0.004, 0.028), min(1.0, between(0.4, 1.6)), 0
    passes = int(between(1.0, 3.6))
    while start < len(trail):
        end = stroke_end(trail, start)
        for _ in range(passes if chance(share) else 0):
            dx, dy, hold = about(slip), about(slip), between(0.6, 1.0)
            drift = slip * math.sqrt(1 - hold**2)
            for i in range(start, end):
                dx, dy = hold * dx + about(drift), hold * dy + about(drift)
                out.append((trail[i][0] + dx, trail[i][1] + dy, i == start))
        start = end
    return out


@kernel
def sketchy(trail: Trail) -> Trail:
    """Each line as many short ones, which overlap or leave gaps, and stray from its direction."""
    fine, out, start = _resampled(trail, 0.015), trail[:0], 0
    usual, advance = between(4.0, 16.0), between(0.35, 1.25)
    slip, swing, straight = between(0.002, 0.016), between(0.02, 0.22), chance(0.5)
    while start < len(fine):
        end, at = stroke_end(fine, start), float(start)
        while at < end:
            length = usual * between(0.6, 1.5)
            first, last = int(at), min(end - 1, int(at + length))
            cx, cy, _ = fine[(first + last) // 2]
            dx, dy, turn, grow = about(slip), about(slip), about(swing), between(0.95, 1.25)
            for i in range(first, last + 1):
                if i in (first, (first + last) // 2, last) or not straight:
                    x, y = (fine[i][0] - cx) * grow, (fine[i][1] - cy) * grow
                    out.append((cx + dx + x - turn * y, cy + dy + y + turn * x, i == first))
            at = end if last == end - 1 else at + length * advance
        start = end
    return out


@kernel
def _hatching(outline: Trail, angle: float, gap: float, out: Trail) -> None:
    """Add lines `gap` apart, each between the outermost places where it crosses the outline."""
    turned = tilted(outline, -angle)
    _, top, _, bottom, _ = bounds(turned)
    if chance(0.25):
        top, bottom = top + (bottom - top) * between(0.0, 0.4), bottom - (bottom - top) * between(0.0, 0.4)
    inset, slop, zigzag = between(-0.01, 0.04), between(0.003, 0.03), chance(0.7)
    lines, y, side, lifted = out[:0], top + gap / 2, 1, True
    while y < bottom:
        left, right = math.inf, -math.inf
        for i in range(1, len(turned)):
            (x0, y0, _), (x1, y1, begins) = turned[i - 1], turned[i]
            if not begins and (y0 < y) != (y1 < y):
                x = x0 + (x1 - x0) * (y - y0) / (y1 - y0)
                left, right = min(left, x), max(right, x)
        if right - left > max(0.02, 2 * inset):
            middle, reach = (left + right) / 2, side * ((right - left) / 2 - inset)
            if lifted:
                lines.append((middle - reach + about(slop), y + about(gap / 4), True))
            lines.append((middle + reach + about(slop), y + about(gap / 4), False))
            side, lifted = -side, not zigzag or chance(0.04)
        else:
            lifted = True
        y += gap * between(0.6, 1.4)
    out.extend(tilted(lines, angle))


@kernel
def coloured(trail: Trail) -> Trail:
    """The whole silhouette scribbled in or hatched, or only what some of its strokes enclose."""
    out, start = trail[:], 0
    angle, gap = between(0.0, math.pi), math.exp(between(math.log(0.014), math.log(0.09)))
    if chance(0.55):
        share, least = between(0.5, 1.2), between(0.08, 0.45)
        while start < len(trail):
            end = stroke_end(trail, start)
            outline = trail[start:end]
            if bounds(outline)[4] > least and chance(share) and len(out) < len(trail) + 250:
                outline.append((outline[0][0], outline[0][1], False))
                _hatching(outline, angle + about(0.3), gap, out)
            start = end
    if len(out) < len(trail) + 4:
        _hatching(trail, angle, gap, out)
        if chance(0.12):
            _hatching(trail, angle + between(0.6, 2.5), gap * 1.5, out)
    return out
