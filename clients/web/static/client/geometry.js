// The geometry of strokes. A point is [x, y], perhaps with a time after them.

const round = (value) => Math.round(value * 10) / 10;

export const rounded = ([x, y]) => [round(x), round(y)];

export const distance = ([ax, ay], [bx, by]) => Math.hypot(bx - ax, by - ay);

/** SVG path data through the points. It rounds each bend over at most `reach`, and keeps corners crisp. */
export function pathData(points, reach = 40) {
  const parts = [`M${rounded(points[0])}`];
  for (let i = 1; i < points.length - 1; i++) {
    const [x, y] = points[i];
    const [back, on] = [points[i - 1], points[i + 1]].map(([nx, ny]) => [nx - x, ny - y]);
    const cosine = -(back[0] * on[0] + back[1] * on[1]) / (Math.hypot(...back) * Math.hypot(...on));
    const toward = ([dx, dy]) => {
      const share = Math.min(0.5, (cosine > 0.75 ? reach : reach / 10) / (Math.hypot(dx, dy) || 1));
      return rounded([x + share * dx, y + share * dy]);
    };
    parts.push(`L${toward(back)}Q${round(x)},${round(y)} ${toward(on)}`);
  }
  // For a lone point this is a line of no length, which round caps make a dot.
  parts.push(`L${rounded(points.at(-1))}`);
  return parts.join("");
}

export function bounds(lines) {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const line of lines) {
    for (const [x, y] of line) {
      left = Math.min(left, x);
      top = Math.min(top, y);
      right = Math.max(right, x);
      bottom = Math.max(bottom, y);
    }
  }
  return { left, top, right, bottom, width: right - left, height: bottom - top };
}

/** Path data for lines in any unit, centred on 0,0 and 1000 across; and the centre and size that they had. */
export function fitted(lines) {
  const { left, top, width, height } = bounds(lines);
  const [x, y, size] = [left + width / 2, top + height / 2, Math.max(width, height) || 1];
  const fit = (line) => line.map(([px, py]) => [(1000 * (px - x)) / size, (1000 * (py - y)) / size]);
  return { x, y, size, data: lines.map((line) => pathData(fit(line))).join("") };
}

/** The lines, moved and scaled to stand where `box` is. They keep their proportions, and take its width plus height. */
export function placed(lines, box) {
  const own = bounds(lines);
  const scale = (box.width + box.height) / (own.width + own.height || 1);
  const x = (value) => box.left + box.width / 2 + scale * (value - own.left - own.width / 2);
  const y = (value) => box.top + box.height / 2 + scale * (value - own.top - own.height / 2);
  return lines.map((line) => line.map((point) => rounded([x(point[0]), y(point[1])])));
}

/** The line's points, and more between them, so that no two neighbours are further apart than `step`. */
export function resampled(line, step) {
  return line.flatMap(([x, y], i) => {
    const [fromX, fromY] = line[Math.max(0, i - 1)];
    const count = Math.ceil(distance([fromX, fromY], [x, y]) / step) || 1;
    const at = (share) => [fromX + share * (x - fromX), fromY + share * (y - fromY)];
    return Array.from({ length: count }, (_, k) => at((k + 1) / count));
  });
}

/** Whether a closed loop winds around a point. */
export function encloses(loop, [x, y]) {
  let winding = 0;
  loop.forEach(([ax, ay], i) => {
    const [bx, by] = loop[(i + 1) % loop.length];
    if (ay <= y !== by <= y && x < ax + ((y - ay) * (bx - ax)) / (by - ay)) winding += Math.sign(by - ay);
  });
  return winding !== 0;
}

/** Whether any of the points lies within `radius` of a line. */
export function touches(line, points, radius) {
  const { left, top, right, bottom } = bounds([line]);
  const near = ([x, y]) => Math.max(left - x, x - right, top - y, y - bottom) <= radius;
  return points.some((point) => near(point) && reaches(line, point, radius));
}

function reaches(line, [x, y], radius) {
  return line.some(([ax, ay], i) => {
    const [bx, by] = line[i + 1] ?? line[i];
    const [dx, dy] = [bx - ax, by - ay];
    const along = Math.max(0, Math.min(1, ((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy) || 0));
    return Math.hypot(ax + along * dx - x, ay + along * dy - y) <= radius;
  });
}
