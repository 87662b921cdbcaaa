// The diagram and the model, their histories, and what else must outlive a reload.

import { toast } from "./dom.js";

const KEY = "daglens-lab-1";

function load() {
  try {
    return JSON.parse(localStorage.getItem(KEY));
  } catch {
    return null;
  }
}

export const saved = {
  document: { nodes: [], edges: [] },
  steps: { document: { past: [], future: [] }, simulation: { past: [], future: [] } },
  ...load(),
};

export function persist() {
  for (const most of [50, 3, 0]) {
    const recent = (key, value) => (key === "past" || key === "future" ? value.slice(Math.max(value.length - most, 0)) : value);
    try {
      return localStorage.setItem(KEY, JSON.stringify(saved, recent));
    } catch {
      // The browser's store is full: try with less history.
    }
  }
  toast("This browser cannot keep your work. Save it to a file.");
}

const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/** Changes to `saved[key]` that can be undone. */
function history(key) {
  const listeners = [], steps = () => saved.steps[key];
  const tell = (source) => listeners.forEach((listener) => listener(source));

  function become(value, keptIn, source) {
    steps()[keptIn] = [...steps()[keptIn].slice(-199), saved[key]];
    saved[key] = value;
    tell(source);
    persist();
  }

  return {
    tell,
    onChange: (listener) => listeners.push(listener),
    can: (way) => steps()[way].length > 0,
    undo: () => steps().past.length && become(steps().past.pop(), "future"),
    redo: () => steps().future.length && become(steps().future.pop(), "past"),

    /** `source` says what made the change: "move" alters no answer, and "text" was typed. */
    commit(value, source) {
      if (isSame(value, saved[key])) return;
      steps().future = [];
      become(value, "past", source);
    },
  };
}

export const diagram = history("document"), model = history("simulation");

export function edit(change, source) {
  const draft = structuredClone(saved.document);
  change(draft);
  diagram.commit(draft, source);
}

// Another tab's work arrives here, so that neither overwrites the other's.
addEventListener("storage", (event) => {
  const { view, reading, ...theirs } = (event.key === KEY && load()) || saved;
  const isChanged = !isSame(theirs.document, saved.document);
  Object.assign(saved, theirs);
  if (isChanged) diagram.tell("tab");
});
