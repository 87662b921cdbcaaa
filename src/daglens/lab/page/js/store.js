// The diagram, its history, and what else must outlive a reload.

import { toast } from "./dom.js";

const KEY = "daglens-lab-1";
const listeners = [];

function load() {
  try {
    return JSON.parse(localStorage.getItem(KEY));
  } catch {
    return null;
  }
}

export const saved = { document: { nodes: [], edges: [] }, past: [], future: [], ...load() };

export function persist() {
  for (const steps of [50, 3, 0]) {
    try {
      const recent = (list) => list.slice(Math.max(list.length - steps, 0));
      return localStorage.setItem(KEY, JSON.stringify({ ...saved, past: recent(saved.past), future: recent(saved.future) }));
    } catch {
      // The browser's store is full: try with less history.
    }
  }
  toast("This browser cannot keep your work. Save it to a file.");
}

export const onChange = (listener) => listeners.push(listener);

function announce(source) {
  persist();
  for (const listener of listeners) listener(source);
}

/** `source` says what made the change: "move" alters no answer, and "text" came from the text pane. */
export function commit(document, source) {
  if (JSON.stringify(document) === JSON.stringify(saved.document)) return;
  saved.past = [...saved.past.slice(-199), saved.document];
  saved.future = [];
  saved.document = document;
  announce(source);
}

export function edit(change, source) {
  const draft = structuredClone(saved.document);
  change(draft);
  commit(draft, source);
}

function travel(from, to) {
  if (!from.length) return;
  to.push(saved.document);
  saved.document = from.pop();
  announce();
}

export const undo = () => travel(saved.past, saved.future);
export const redo = () => travel(saved.future, saved.past);

// Another tab's edits arrive here, so that neither overwrites the other's.
addEventListener("storage", (event) => {
  const { document, past, future } = (event.key === KEY && load()) || saved;
  if (JSON.stringify(document) === JSON.stringify(saved.document)) return;
  Object.assign(saved, { document, past, future });
  for (const listener of listeners) listener();
});
