// The Check view: runs a check or a search on the table, and shows what it found.

import { follow } from "../api.js";
import { overlay, paint, show } from "../canvas.js";
import { button, byId, h, problem, replace } from "../dom.js";
import { diagram, saved } from "../store.js";
import { fit } from "../viewport.js";
import { tableView } from "./columns.js";
import { showDiscovery } from "./discovery.js";
import { showReport } from "./report.js";

const levels = { check: 0.05, discover: 0.01 };
let job = null, kept = null;
const controls = h("div"), result = h("div", { id: "result" });
const table = tableView(() => (clear(), showControls()));
replace(byId("check"), table.element, controls, result);

const isPreviewing = () => document.body.classList.contains("previewing");

function hideResult() {
  if (saved.view !== "check") return;
  overlay([]);
  for (const style of ["lit", "replaced", "conflict"]) paint(style);
  if (isPreviewing()) document.body.classList.remove("previewing"), show(saved.document), fit();
  byId("empty").hidden = saved.document.nodes.length > 0;
}

/** A result is of one diagram, one table and one level, and goes when any of them changes. */
function clear() {
  job?.cancel();
  job = kept = null;
  replace(result);
  hideResult();
}
diagram.onChange((source) => source === "move" || clear());

function run(name, parts, present) {
  clear();
  const bar = h("progress", { "aria-label": "Progress" });
  const advance = (share) => (share > 0 && share < 1 ? (bar.value = share) : bar.removeAttribute("value"));
  job = follow(name, { ...parts, ...table.choice(), alpha: levels[name] }, advance, (reply, number) => {
    kept = () => replace(result, reply.error ? problem(reply.error) : present(reply, number));
    if (saved.view === "check") kept(), controls.scrollIntoView();
  });
  replace(result, h("div", { class: "row" }, bar, button("Cancel", clear)));
}

const runCheck = () => run("check", { document: saved.document }, (reply, number) => showReport(reply, number, runCheck));

const level = (name) => h("label", {}, "at level", h("input", {
  type: "number", min: 0, max: 1, step: "any", value: levels[name], "aria-label": `Level to ${name} at`,
  oninput: ({ target }) => ((levels[name] = Number(target.value)), clear()),
}));

function showControls() {
  const names = table.names(), own = saved.document.nodes.map((node) => node.name);
  const shared = names?.filter((name) => own.includes(name)) ?? [];
  const search = (columns) => () => run("discover", { columns }, (reply) => showDiscovery(reply, clear));
  replace(controls, names && [
    h("div", { class: "row" }, button("Run the check", runCheck, { class: "primary", disabled: !own.length }), level("check")),
    h("div", { class: "row" }, button("Discover a diagram", search([])), level("discover")),
    shared.length > 1 && shared.length < names.length
      && h("div", { class: "row" }, button(`Discover among my ${shared.length} variables`, search(shared))),
  ]);
}

export const check = {
  hint: "Violations are drawn as numbered dashed lines. Point at a repair to see it, and click to make it.",
  editable: () => !isPreviewing(),
  shown: () => (isPreviewing() ? null : saved.document),
  start: table.start,
  take: table.take,
  leave: hideResult,

  update() {
    table.render();
    showControls();
    kept?.();
  },
};
