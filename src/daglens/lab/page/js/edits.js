// Every change that can be made to the diagram.

import { toast } from "./dom.js";
import { edit, saved } from "./store.js";

// Marks that a variable cannot have together.
const CLASHES = {
  exposure: ["outcome", "adjusted", "selected"],
  outcome: ["exposure", "adjusted", "selected"],
  latent: ["adjusted", "selected"],
  selected: ["exposure", "outcome", "latent", "adjusted"],
  adjusted: ["exposure", "outcome", "latent", "selected"],
};

export const edgeKey = ({ from, kind, to }) =>
  JSON.stringify(kind === "->" ? [from, kind, to] : [...[from, to].sort(), kind]);

export const nodeNamed = (name, document = saved.document) => document.nodes.find((node) => node.name === name);

export const marked = (mark) =>
  saved.document.nodes.filter((node) => node.marks.includes(mark)).map((node) => node.name);

export function addNode(x, y) {
  let name, number = 0;
  do name = String.fromCharCode(65 + (number % 26)) + (Math.floor(number++ / 26) || "");
  while (nodeNamed(name));
  edit((draft) => draft.nodes.push({ name, x: Math.round(x), y: Math.round(y), marks: [] }));
  return name;
}

/** Returns the name that the variable has afterwards. */
export function rename(old, typed) {
  const name = typed.normalize("NFC").replace(/[\s\p{Cc}]+/gu, " ").trim();
  if (!name || name === old) return old;
  if (nodeNamed(name)) {
    toast(`There is already a variable named ${name}.`);
    return old;
  }
  edit((draft) => {
    const node = nodeNamed(old, draft);
    node.name = name;
    delete node.attributes?.label;
    for (const edge of draft.edges) for (const end of ["from", "to"]) if (edge[end] === old) edge[end] = name;
  });
  return name;
}

export const move = (name, x, y) =>
  edit((draft) => Object.assign(nodeNamed(name, draft), { x: Math.round(x), y: Math.round(y) }), "move");

export const removeNode = (name) =>
  edit((draft) => {
    draft.nodes = draft.nodes.filter((node) => node.name !== name);
    draft.edges = draft.edges.filter((edge) => edge.from !== name && edge.to !== name);
  });

/** Either may be null. */
export const swapEdge = (old, added) =>
  edit((draft) => {
    if (old) draft.edges = draft.edges.filter((edge) => edgeKey(edge) !== edgeKey(old));
    const isNew = added && added.from !== added.to && !draft.edges.some((edge) => edgeKey(edge) === edgeKey(added));
    if (isNew) draft.edges.push(added);
  });

function setMark(node, mark, on) {
  node.marks = node.marks.filter((other) => other !== mark && !(on && CLASHES[mark].includes(other)));
  if (on) node.marks.push(mark);
}

export const toggleMark = (name, mark) =>
  edit((draft) => setMark(nodeNamed(name, draft), mark, !nodeNamed(name).marks.includes(mark)));

/** Gives each mark to just the names listed for it. */
export const setMarks = (lists) =>
  edit((draft) => {
    for (const [mark, names] of Object.entries(lists))
      for (const node of draft.nodes) setMark(node, mark, names.includes(node.name));
  });
