// Elements are built from parts and never from markup, so users' text stays text.

function fill(element, properties, children) {
  for (const [key, value] of Object.entries(properties)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  return replace(element, ...children);
}

export const h = (tag, properties = {}, ...children) =>
  fill(document.createElement(tag), properties, children);

export const svg = (tag, properties = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);

export const byId = (id) => document.getElementById(id);

/** Swaps the children. The keyboard stays on the control that has the same `data-key`. */
export function replace(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
  return element;
}

export const button = (label, onclick, properties = {}) =>
  h("button", { onclick, "data-key": label, ...properties }, label);

export const toggle = (label, pressed, onclick) =>
  button(label, onclick, { class: "chip", "aria-pressed": String(pressed) });

/** Each option is a value, or a value and its label. */
export function select(label, options, value, onchange) {
  const items = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  return h(
    "select",
    { "aria-label": label, "data-key": label, onchange: (event) => onchange(event.target.value) },
    items.map(([own, text]) => h("option", { value: own, selected: own === value }, text)),
  );
}

/** Handlers for an element that shows something while it has the pointer or the keyboard. */
export const whilePointedAt = (show, hide) => ({
  onpointerenter: show, onfocus: show, onpointerleave: hide, onblur: hide,
});

export const codeBox = (code) =>
  code && h("details", { class: "code" }, h("summary", {}, "Python and command"),
    h("pre", { "aria-label": "Python" }, code.python), h("pre", { "aria-label": "Command" }, code.command));

export const problem = (text) => h("p", { class: "error", role: "alert" }, text);

let toastTimer;
export function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").textContent = ""), 4000 + 40 * text.length);
}
