// The Check view: runs a check or a search on the table, and shows what it found.

import { follow } from "../api.js";
import { overlay, paint, show } from "../canvas.js";
import { button, byId, h, problem, replace } from "../dom.js";
import { saved } from "../store.js";
import { fit } from "../viewport.js";
import { tableView } from "./columns.js";
import { showDiscovery } from "./discovery.js";
import { showReport } from "./report.js";

let job = null, alpha = 0.05;
const controls = h("div"), result = h("div", { id: "result" });
const table = tableView(() => (clear(), showControls()));
replace(byId("check"), table.element, controls, result);

const isPreviewing = () => document.body.classList.contains("previewing");

/** A result is of one diagram and one table, and goes when either changes. */
function clear() {
  job?.cancel();
  job = null;
  replace(result);
  if (saved.view !== "check") return;
  overlay([]);
  for (const style of ["lit", "replaced", "conflict"]) paint(style);
  if (isPreviewing()) document.body.classList.remove("previewing"), show(saved.document), fit();
  byId("empty").hidden = saved.document.nodes.length > 0;
}

function run(name, parts, present) {
  clear();
  const bar = h("progress", { "aria-label": "Progress" });
  job = follow(name, { ...parts, reading: table.reading() }, (share) => share > 0 && share < 1 ? (bar.value = share) : bar.removeAttribute("value"),
    (reply, number) => {
      replace(result, reply.error ? problem(reply.error) : present(reply, number));
      controls.scrollIntoView();
    });
  replace(result, h("div", { class: "row" }, bar, button("Cancel", clear)));
}

const runCheck = () => run("check", { document: saved.document, alpha }, (reply, number) => showReport(reply, number, runCheck));

function showControls() {
  const names = table.names(), own = saved.document.nodes.map((node) => node.name);
  const shared = names?.filter((name) => own.includes(name)) ?? [];
  const search = (columns) => () => run("discover", { columns, alpha: 0.01 }, (reply) => showDiscovery(reply, clear));
  replace(controls, names && [
    h("div", { class: "row" },
      button("Run the check", runCheck, { class: "primary", disabled: !own.length }),
      h("label", {}, "Level", h("input", { type: "number", min: 0, max: 1, step: "any", value: alpha, onchange: ({ target }) => (alpha = Number(target.value)) }))),
    h("div", { class: "row" },
      button("Discover a diagram", search([])),
      shared.length > 1 && shared.length < names.length && button(`Discover among my ${shared.length}`, search(shared))),
  ]);
}

export const check = {
  hint: "Violations are drawn as numbered dashed lines. Point at a repair to see it, and click to make it.",
  editable: () => !isPreviewing(),
  start: table.start,
  take: table.take,
  leave: clear,

  update() {
    clear();
    table.render();
    showControls();
  },
};
