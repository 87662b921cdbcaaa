// Starts the page, and switches between its four views.

import { call, channel, upload } from "./api.js";
import { edgesAlong, overlay, paint, show } from "./canvas.js";
import { button, byId, replace, toast } from "./dom.js";
import { acceptDrops, adopt, offerFormats, onFileChosen } from "./files.js";
import { listen } from "./gestures.js";
import { ask } from "./panels/ask.js";
import { check } from "./panels/check.js";
import { draw } from "./panels/draw.js";
import { simulate } from "./panels/simulate.js";
import { diagram, model, persist, saved } from "./store.js";
import { centre, fit, zoom } from "./viewport.js";

const EXAMPLE = `exercise [exposure]; health [outcome]
  age -> exercise -> weight -> health; age -> health; exercise -> injury <- health`;
const TABLE_NAME = /\.(csv|tsv|xlsx?|parquet|dta|z?sav|sas7bdat|xpt)(\.gz)?$/i;
const views = { draw, ask, simulate, check };
const current = () => views[saved.view];
const history = () => (saved.view === "simulate" ? model : diagram);
const [undo, redo] = [() => history().undo(), () => history().redo()];

const description = channel("describe", (reply) => {
  const cycle = reply.cycle && `This is not a DAG: ${reply.cycle.join(" → ")} is a cycle. Remove or reverse one of its arrows. `;
  replace(byId("banner"), reply.error ?? cycle, cycle && button("Undo", diagram.undo)).hidden = !(reply.error ?? cycle);
  paint("cycle", cycle ? [...reply.cycle, ...edgesAlong(reply.cycle)] : []);
  draw.described(reply);
});

function showHistory() {
  byId("undo").disabled = !history().can("past");
  byId("redo").disabled = !history().can("future");
}

function refresh(source) {
  showHistory();
  byId("empty").hidden = saved.document.nodes.length > 0 || saved.view === "simulate";
  if (saved.view !== "simulate") show(saved.document);
  if (source === "move") return;
  description.ask({ document: saved.document });
  current().update(source);
}

function switchTo(name) {
  const wasElsewhere = saved.view === "simulate" || !current()?.editable();
  current()?.leave?.();
  saved.view = document.body.dataset.view = name;
  persist();
  for (const other of Object.keys(views)) {
    byId(other).hidden = other !== name;
    byId(`tab-${other}`).setAttribute("aria-selected", other === name);
  }
  for (const style of ["open", "blocked", "blocks", "lit", "chosen", "replaced", "conflict"]) paint(style);
  overlay([]);
  byId("hint").textContent = current().hint;
  refresh();
  if (wasElsewhere) fit();
}

function switchTheme() {
  const isDark = (saved.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
  document.documentElement.dataset.theme = saved.theme = isDark ? "light" : "dark";
  persist();
}

async function tidy() {
  const before = saved.document, reply = await call("tidy", { document: before });
  if (saved.document === before) adopt(reply);
}

async function open(file) {
  const reply = await upload("graph", file);
  if (!reply.error && !(reply.model && saved.view === "simulate") && !current().editable()) switchTo("draw");
  adopt(reply);
}

const actions = {
  undo, redo, fit, tidy,
  theme: switchTheme,
  open: () => byId("graph-file").click(),
  add: () => (switchTo("draw"), draw.open(null, centre())),
  example: async () => adopt(await call("parse", { text: EXAMPLE, places: {} })),
  "zoom-in": () => zoom(1.25),
  "zoom-out": () => zoom(0.8),
};
for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
Object.keys(views).forEach((name, at, names) => {
  byId(`tab-${name}`).addEventListener("click", () => switchTo(name));
  byId(`tab-${name}`).addEventListener("keydown", ({ key }) => {
    const next = byId(`tab-${names.at((at + ({ ArrowRight: 1, ArrowLeft: -1 }[key] ?? 0)) % names.length)}`);
    if (key.startsWith("Arrow")) next.focus(), next.click();
  });
});
byId("graph-file").addEventListener("change", onFileChosen(open));
addEventListener("keydown", (event) => {
  const key = (event.ctrlKey || event.metaKey) && !event.target.matches("textarea, input[type=text]") && event.key.toLowerCase();
  if (key !== "z" && key !== "y") return;
  event.preventDefault();
  (key === "y" || event.shiftKey ? redo : undo)();
});
acceptDrops((file) => {
  if (saved.view !== "check" && !TABLE_NAME.test(file.name)) return open(file);
  switchTo("check");
  check.take(file);
});
ask.onWitness = (question) => (simulate.load(question), switchTo("simulate"));
listen(current);
if (saved.theme) document.documentElement.dataset.theme = saved.theme;

const start = await call("start");
offerFormats(start.formats ?? [], () => (current().shown ? current().shown() : saved.document));
simulate.start(start);
check.start(start);
if (start.origin && start.origin !== saved.origin) {
  if (saved.document.nodes.length) toast("Opened the diagram that you named. Undo brings back your earlier work.");
  saved.origin = start.origin;
  saved.view = start.table ? "check" : "draw";
  adopt(start);
}
diagram.onChange(refresh);
model.onChange(showHistory);
switchTo(saved.view ?? "draw");
fit();
document.body.dataset.ready = "";
