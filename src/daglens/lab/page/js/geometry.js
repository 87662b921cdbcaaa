// The size of a variable's box, and the curve of an edge between two boxes.

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "14px system-ui, sans-serif";
const WIDEST = 150;
export const LINE_HEIGHT = 17;

export function boxFor({ name, x, y }) {
  const lines = [""];
  for (const piece of name.split(/(?<=[ _/-])/)) {
    if (lines.at(-1) && ruler.measureText(lines.at(-1) + piece).width > WIDEST) lines.push("");
    lines[lines.length - 1] += piece;
  }
  const width = Math.max(44, ...lines.map((line) => ruler.measureText(line).width + 24));
  return { x, y, lines: lines.map((line) => line.trim()), width, height: 17 + LINE_HEIGHT * lines.length };
}

const inside = (box, [x, y], margin) =>
  Math.abs(x - box.x) < box.width / 2 + margin && Math.abs(y - box.y) < box.height / 2 + margin;

function controlPoint(from, to, bend) {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const length = Math.hypot(dx, dy) || 1;
  return [from.x + dx / 2 + (dy / length) * bend, from.y + dy / 2 - (dx / length) * bend];
}

/** The curve's polar form: with `s` = `t` a point on it, and otherwise the control of a part. */
function blossom(from, [cx, cy], to, s, t) {
  const [a, b, c] = [(1 - s) * (1 - t), s + t - 2 * s * t, s * t];
  return [a * from.x + b * cx + c * to.x, a * from.y + b * cy + c * to.y];
}

/** The least bend, from `least` up, that keeps the edge off the other boxes. */
export function bendFor(from, to, boxes, least) {
  const [left, right] = [Math.min(from.x, to.x) - 160, Math.max(from.x, to.x) + 160];
  const [top, bottom] = [Math.min(from.y, to.y) - 110, Math.max(from.y, to.y) + 110];
  const near = boxes.filter((b) => b !== from && b !== to && b.x > left && b.x < right && b.y > top && b.y < bottom);
  const steps = Math.min(Math.ceil(Math.hypot(to.x - from.x, to.y - from.y) / 18), 40);
  let best = [Infinity, least];
  for (const more of [0, 40, -40, 80, -80, 130, -130, 190, -190]) {
    const bend = more < 0 ? more - least : more + least;
    const control = controlPoint(from, to, bend);
    const points = Array.from({ length: steps }, (_, k) => blossom(from, control, to, k / steps, k / steps));
    const hits = near.filter((box) => points.some((point) => inside(box, point, 8))).length;
    if (hits < best[0]) best = [hits, bend];
    if (!hits) break;
  }
  return best[1];
}

function arrowhead([x, y], [fromX, fromY]) {
  const scale = 11 / (Math.hypot(x - fromX, y - fromY) || 1);
  const [dx, dy] = [(x - fromX) * scale, (y - fromY) * scale];
  return `M${x},${y}l${-dx + 0.42 * dy},${-dy - 0.42 * dx}l${-0.84 * dy},${0.84 * dx}Z`;
}

/** The paths of an edge's line and arrowheads, and its middle. */
export function curve(from, to, bend, kind) {
  const control = controlPoint(from, to, bend);
  const at = (t) => blossom(from, control, to, t, t);
  const border = (box, within, margin) => {
    let outside = 0.5;
    for (let halving = 0; halving < 12; halving++) {
      const middle = (within + outside) / 2;
      if (inside(box, at(middle), margin)) within = middle;
      else outside = middle;
    }
    return outside;
  };
  const [hasTail, hasHead] = [kind === "<->", kind !== "--"];
  const [start, end] = [border(from, 0, hasTail ? 9 : 1), border(to, 1, hasHead ? 9 : 1)];
  const middle = blossom(from, control, to, start, end);
  return {
    line: `M${at(start)}Q${middle} ${at(end)}`,
    heads: (hasHead ? arrowhead(at(border(to, 1, 2)), middle) : "") + (hasTail ? arrowhead(at(border(from, 0, 2)), middle) : ""),
    middle: at(0.5),
  };
}
