// The Draw view: the chosen variable or edge, and the diagram as text.

import { channel } from "../api.js";
import { MARK_WORDS, boxes, canvas, edgesAlong, focusOn, paint } from "../canvas.js";
import { button, byId, codeBox, h, problem, replace, select, toast, toggle } from "../dom.js";
import { addNode, edgeKey, nodeNamed, removeNode, rename, swapEdge, toggleMark } from "../edits.js";
import { diagram, persist, saved } from "../store.js";
import { centre, fit, reveal, toCanvas } from "../viewport.js";

const MARK_KEYS = { e: "exposure", o: "outcome", l: "latent", s: "selected", c: "adjusted" };
let chosen = null, arrowFrom = null;

const inspector = h("div"), error = problem(), rescue = h("div"), code = h("div");
const text = h("textarea", { rows: 14, spellcheck: "false", "aria-label": "Diagram as text", placeholder: "smoking -> tar -> cancer\nsmoking <-> cancer" });
replace(byId("draw"), h("h2", {}, "Selection"), inspector, h("h2", {}, "Text"), text, error, rescue, code,
  h("details", {}, h("summary", {}, "Keyboard"), h("p", { class: "soft" },
    "Tab moves between variables and edges. On the canvas: N adds a variable; Enter selects; F2 renames; "
    + "Delete removes; the arrow keys move; A starts an arrow, which Enter on another variable ends; "
    + "E, O, L, S and C mark exposure, outcome, latent, selected and conditioned.")));

// `saved.typed` is the text as its user left it, until the diagram is changed in another way. Text
// that would then be lost, being unfinished or having comments, is kept in `saved.setAside`.
const parsing = channel("parse", (reply) => {
  error.textContent = reply.error ?? reply.note ?? "";
  paint("cycle", reply.cycle ? [...reply.cycle, ...edgesAlong(reply.cycle)] : []);
  if (reply.error) return;
  const wasSmall = saved.document.nodes.length < 3;
  saved.typed.isRead = true;
  persist();
  diagram.commit(reply.document, "text");
  (wasSmall ? fit : reveal)();
});

function readText() {
  const places = Object.fromEntries(saved.document.nodes.map(({ name, x, y }) => [name, [x, y]]));
  persist();
  parsing.ask({ text: saved.typed.text, places });
}

let typing;
function typed() {
  saved.typed = { text: text.value, isRead: false };
  parsing.forget();
  clearTimeout(typing);
  typing = setTimeout(readText, 200);
}
text.addEventListener("input", typed);
addEventListener("pagehide", () => saved.typed?.isRead === false && persist());

diagram.onChange((source) => {
  if (source === "text" || source === "move") return;
  parsing.forget();
  clearTimeout(typing);
  if (source === "tab" || !saved.typed) return;
  if (!saved.typed.isRead || /#|\/\//.test(saved.typed.text)) saved.setAside = saved.typed.text;
  saved.typed = null;
});

function showRescue() {
  const bringBack = () => ((text.value = saved.setAside), (saved.setAside = null), typed(), showRescue());
  replace(rescue, saved.setAside && h("div", { class: "row" }, button("Bring back the text that I typed", bringBack)));
}

function choose(target) {
  chosen = target;
  paint("chosen", target ? [target] : []);
  replace(inspector, typeof target === "string" ? nodeTools(nodeNamed(target)) : target ? edgeTools(target)
    : h("p", { class: "soft" }, "Click a variable or an arrow to change it."));
}

function nodeTools({ name, marks }) {
  const others = saved.document.nodes.map((node) => node.name).filter((other) => other !== name);
  const joiner = (label, kind) =>
    select(label, [["", `${label}…`], ...others], "", (to) => to && swapEdge(null, { from: name, kind, to }));
  return [
    h("div", { class: "row" },
      h("b", {}, name), button("Rename", () => renameInPlace(name)),
      button("Delete", () => removeNode(name))),
    h("div", { class: "row", role: "group", "aria-label": "Marks" },
      Object.entries(MARK_WORDS).map(([mark, word]) => toggle(word, marks.includes(mark), () => toggleMark(name, mark)))),
    h("div", { class: "row" }, joiner("Arrow to", "->"), joiner("Share a cause with", "<->")),
  ];
}

function edgeTools(edge) {
  const { from, kind, to } = edge;
  const becomes = (label, other) => button(label, () => (swapEdge(edge, other), choose(other)));
  return h("div", { class: "row" }, h("span", { class: "mono" }, `${from} ${kind} ${to}`),
    kind === "->"
      ? [becomes("Reverse", { from: to, kind, to: from }), becomes("Make a hidden cause", { from, kind: "<->", to })]
      : becomes("Make an arrow", { from, kind: "->", to }),
    button("Delete", () => swapEdge(edge, null)));
}

function renameInPlace(name) {
  const input = h("input", { id: "rename", type: "text", value: name, "aria-label": "Variable name" });
  const { x, y } = toCanvas(boxes.get(name));
  Object.assign(input.style, { left: `${x}px`, top: `${y}px` });
  let final = name;
  input.addEventListener("blur", () => {
    if (nodeNamed(name)) choose((final = rename(name, input.value)));
    input.remove();
  }, { once: true });
  input.addEventListener("keydown", ({ key }) => {
    if (key === "Escape") input.value = name;
    if (key === "Enter" || key === "Escape") input.blur(), focusOn(final);
  });
  byId("paper").append(input);
  input.select();
  input.focus();
}

function clearOf(place) {
  const isTaken = () => [...boxes.values()].some((box) => Math.abs(box.x - place.x) < 40 && Math.abs(box.y - place.y) < 25);
  while (isTaken()) place = { x: place.x + 30, y: place.y + 55 };
  return place;
}

export const draw = {
  hint: "Double-click to add or rename. Drag from a variable's dot for an arrow; hold Alt for a hidden common cause.",
  drawsArrows: true,
  editable: () => true,

  update(source) {
    if (source !== "text" && saved.typed) {
      text.value = saved.typed.text;
      if (!saved.typed.isRead && source !== "tab") readText();
    }
    showRescue();
    const isThere = typeof chosen === "string" ? nodeNamed(chosen)
      : chosen && saved.document.edges.some((edge) => edgeKey(edge) === edgeKey(chosen));
    choose(isThere ? chosen : null);
  },

  described(reply) {
    if (reply.error) return;
    if (!saved.typed) (text.value = reply.text), (error.textContent = "");
    replace(code, saved.document.nodes.length > 0 && codeBox(reply.code));
  },

  click(target) {
    if (arrowFrom && nodeNamed(arrowFrom) && typeof target === "string") swapEdge(null, { from: arrowFrom, kind: "->", to: target });
    arrowFrom = null;
    choose(target);
  },

  open(target, place) {
    const { x, y } = target ? place : clearOf(place);
    if (!target || typeof target === "string") renameInPlace(target ?? addNode(x, y));
  },

  key(key, focused) {
    const target = focused ?? chosen, name = typeof target === "string" && target;
    if (key === "n") this.open(null, centre());
    else if (key === "Escape") this.click(null);
    else if (target && (key === "Delete" || key === "Backspace")) name ? removeNode(name) : swapEdge(target, null), canvas.focus();
    else if (name && key === "F2") renameInPlace(name);
    else if (name && key === "a") (arrowFrom = name), toast(`Now choose the variable that ${name} points to.`);
    else if (name && MARK_KEYS[key]) toggleMark(name, MARK_KEYS[key]);
    else return false;
    return true;
  },
};
