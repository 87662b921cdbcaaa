// Draws a diagram, and what the panels lay over it.

import { byId, replace, svg } from "./dom.js";
import { edgeKey } from "./edits.js";
import { LINE_HEIGHT, bendFor, boxFor, curve } from "./geometry.js";

export const MARK_WORDS = { exposure: "exposure", outcome: "outcome", latent: "latent", selected: "selected", adjusted: "conditioned" };

const [edgeLayer, extraLayer, nodeLayer] = [svg("g"), svg("g"), svg("g")];
export const world = svg("g", {}, edgeLayer, extraLayer, nodeLayer);
export const canvas = byId("canvas");
canvas.append(world);

export let boxes = new Map();
let nodes = new Map(), edges = new Map(), extras = [], shape = "";
const painted = new Map();

function nodeElement(name, box) {
  const { width, height, lines } = box;
  const frame = (kind, margin) => svg("rect", {
    class: kind, x: -width / 2 - margin, y: -height / 2 - margin, width: width + 2 * margin, height: height + 2 * margin,
  });
  return svg("g", { "data-name": name, "data-key": `node ${name}`, tabindex: 0, role: "button", transform: `translate(${box.x} ${box.y})` },
    frame("halo", 5), frame("box", 0),
    lines.map((line, at) => svg("text", { y: 5 + LINE_HEIGHT * (at - (lines.length - 1) / 2) }, line)),
    svg("text", { class: "caption", y: height / 2 + 14 }),
    svg("g", { class: "stop", transform: `translate(${width / 2} ${-height / 2})` }, svg("circle", { r: 8 }), svg("path", { d: "M-4.5 0h9" })),
    svg("circle", { class: "handle", cx: width / 2 + 5, r: 5.5 }));
}

function edgeView(edge, least, properties) {
  const parts = ["reach", "line", "heads"].map((kind) => svg("path", { class: kind }));
  const badge = edge.label && svg("g", {}, svg("circle", { r: 10 }), svg("text", { y: 4 }, edge.label));
  const view = { edge, least, parts, badge, element: svg("g", properties, parts, badge) };
  view.element.classList.add("edge", edge.kind === "<->" ? "hidden-cause" : "plain");
  route(view);
  return view;
}

function route({ edge, least, parts, badge }) {
  const [from, to] = [boxes.get(edge.from), edge.point ?? boxes.get(edge.to)];
  const bend = edge.point ? 0 : bendFor(from, to, [...boxes.values()], least);
  const { line, heads, middle } = curve(from, to, bend, edge.kind);
  [line, line, heads].forEach((path, at) => parts[at].setAttribute("d", path));
  if (badge) badge.setAttribute("transform", `translate(${middle})`);
}

/** A change of marks alone keeps the elements, and so is quick on a large diagram. */
export function show(document) {
  const newShape = JSON.stringify([document.nodes.map(({ name, x, y }) => [name, x, y]), document.edges]);
  if (newShape !== shape) {
    shape = newShape;
    boxes = new Map(document.nodes.map((node) => [node.name, boxFor(node)]));
    nodes = new Map([...boxes].map(([name, box]) => [name, nodeElement(name, box)]));
    const keys = new Set(document.edges.map(edgeKey));
    edges = new Map(document.edges.map((edge) => {
      const twoWay = keys.has(edgeKey({ from: edge.to, kind: "->", to: edge.from }));
      const label = edge.kind === "->" ? `arrow from ${edge.from} to ${edge.to}` : `edge between ${edge.from} and ${edge.to}`;
      const properties = { "data-edge": edgeKey(edge), "data-key": edgeKey(edge), tabindex: 0, role: "button", "aria-label": label };
      return [edgeKey(edge), edgeView(edge, edge.kind === "<->" ? 55 : twoWay ? 25 : 0, properties)];
    }));
    replace(nodeLayer, [...nodes.values()]);
    replace(edgeLayer, [...edges.values()].map((view) => view.element));
    overlay(extras.map((view) => view.edge));
  }
  for (const { name, marks } of document.nodes) {
    const element = nodes.get(name), words = marks.map((mark) => MARK_WORDS[mark]);
    element.setAttribute("class", ["node", ...marks].join(" "));
    element.setAttribute("aria-label", [name, ...words].join(", "));
    element.querySelector(".caption").textContent = words.join(", ");
  }
  for (const [style, targets] of painted) paint(style, targets);
}

/** Moves a box, without a change to the diagram. */
export function slide(name, x, y) {
  Object.assign(boxes.get(name), { x, y });
  shape = "";
  nodes.get(name).setAttribute("transform", `translate(${x} ${y})`);
  for (const view of [...edges.values(), ...extras]) if (view.edge.from === name || view.edge.to === name) route(view);
}

/** Further lines, each with a `style`: violations, a repair, or an arrow being drawn. */
export function overlay(lines) {
  extras = lines
    .filter((line) => boxes.has(line.from) && (line.point || boxes.has(line.to)))
    .map((line) => edgeView(line, line.kind === "->" ? 0 : 55, { class: `extra ${line.style}` }));
  replace(extraLayer, extras.map((view) => view.element));
}

/** Gives a class to just these names and edges. */
export function paint(style, targets = []) {
  painted.set(style, targets);
  for (const element of [...nodeLayer.children, ...edgeLayer.children]) element.classList.remove(style);
  for (const target of targets)
    (typeof target === "string" ? nodes.get(target) : edges.get(edgeKey(target))?.element)?.classList.add(style);
  if (style === "lit") world.classList.toggle("lighting", targets.length > 0);
}

export const edgeOf = (element) => edges.get(element.dataset.edge).edge;
export const focusOn = (name) => nodes.get(name)?.focus({ preventScroll: true });

/** The edges along a list of names, which `symbols` joins: all "->" if it is left out. */
export const edgesAlong = (names, symbols = []) =>
  names.slice(1).map((to, at) => {
    const [from, kind] = [names[at], symbols[at] ?? "->"];
    return kind === "<-" ? { from: to, kind: "->", to: from } : { from, kind, to };
  });
