// The Ask view: the paths between two variables, and what else the diagram implies.

import { call, channel } from "../api.js";
import { edgesAlong, paint } from "../canvas.js";
import { button, byId, codeBox, h, problem, replace, select, toast, whilePointedAt } from "../dom.js";
import { marked, nodeNamed, setMarks, toggleMark } from "../edits.js";
import { saved } from "../store.js";

const lights = (targets) => whilePointedAt(() => paint("lit", targets), () => paint("lit"));
const cutShort = (reply) => reply.truncated && h("p", { class: "soft" }, "There are more: the list is cut short.");
const braces = (names) => (names.length ? `{${names.join(", ")}}` : "{ } nothing");

const sets = (reply) => h("div", { class: "row" }, reply.sets.map((names) =>
  button(braces(names), () => setMarks({ adjusted: names }), { class: "chip", title: "Condition on these", ...lights(names) })));

const PANELS = {
  adjustment: ["Adjustment sets", sets],
  separators: ["Separators", sets],
  implications: ["Implications", (reply) => h("div", { class: "row" }, reply.statements.map(({ x, y, given, text }) =>
    button(text, () => setMarks({ exposure: x, outcome: y, adjusted: given }),
      { class: "chip mono", title: "Ask about these", ...lights([...x, ...y, ...given]) })))],
  factorisation: ["Factorisation", (reply) => h("p", { class: "mono" }, reply.formula)],
  reversible: ["Arrows that could be reversed", (reply) => h("ul", { class: "list" }, reply.arrows.map((pair) =>
    h("li", { class: "mono", tabindex: 0, ...lights([...pair, ...edgesAlong(pair)]) }, pair.join(" -> "))))],
};

const panels = Object.entries(PANELS).map(([name, [title, render]]) => {
  const body = h("div"), element = h("details", { id: `panel-${name}` }, h("summary", {}, title), body);
  const line = channel("panel", (reply) => {
    body.classList.remove("stale");
    replace(body, reply.error ? h("p", { class: "soft" }, reply.error)
      : [render(reply), cutShort(reply), reply.note && h("p", { class: "soft" }, reply.note), codeBox(reply.code)]);
  });
  function update() {
    body.classList.add("stale");
    if (element.open) line.ask({ document: saved.document, name });
    else line.forget();
  }
  element.addEventListener("toggle", update);
  return { element, update };
});

const question = h("div"), answer = h("div", { id: "answer" });
replace(byId("ask"), question, answer, panels.map((panel) => panel.element));

function pathItem(path) {
  const down = path.openings.flatMap((way) => [...way, ...edgesAlong(way)]);
  const state = path.open ? "open" : "blocked";
  return h("li", { tabindex: 0, "data-key": path.text, ...lights([...path.nodes, ...edgesAlong(path.nodes, path.edges), ...down]) },
    h("div", {}, h("span", { class: `tag ${state}` }, state), h("span", { class: "mono" }, path.text)), h("div", {}, path.reason));
}

async function showWitness({ nodes }) {
  const asked = { x: nodes[0], y: nodes.at(-1), given: marked("adjusted") };
  const reply = await call("witness", { document: saved.document, ...asked });
  if (reply.error) toast(reply.error);
  else ask.onWitness({ ...asked, text: reply.text });
}

function showPaths(reply) {
  const paths = reply.paths ?? [];
  const along = (open) => paths.filter((path) => path.open === open).flatMap((path) => edgesAlong(path.nodes, path.edges));
  const opened = new Set(along(true).map((edge) => JSON.stringify(edge)));
  paint("open", along(true));
  paint("blocked", along(false).filter((edge) => !opened.has(JSON.stringify(edge))));
  paint("blocks", paths.flatMap((path) => path.blocked_at));
  paint("lit");
  answer.classList.remove("stale");
  replace(answer, reply.error ? problem(reply.error) : reply.paths && [
    h("p", { class: `verdict ${reply.separated ? "good" : "bad"}`, role: "status" }, reply.verdict),
    h("ul", { class: "list paths", "aria-label": "Paths" }, paths.map(pathItem)),
    cutShort(reply),
    !reply.separated && h("div", { class: "row" }, button("Show a model in which they are dependent", () => showWitness(paths[0]))),
    codeBox(reply.code),
  ]);
}

const pathLine = channel("paths", showPaths);

export const ask = {
  hint: "Click two variables to ask about them, then click others to condition on them.",
  editable: () => true,

  update() {
    const names = saved.document.nodes.map((node) => node.name), given = marked("adjusted");
    const end = (label, mark) => h("label", {}, label,
      select(label, [["", marked(mark).length > 1 ? marked(mark).join(", ") : "choose…"], ...names],
        marked(mark).length === 1 ? marked(mark)[0] : "", (name) => setMarks({ [mark]: [name] })));
    const free = saved.document.nodes.filter((node) => !node.marks.length).map((node) => node.name);
    const isPicked = marked("exposure").length > 0 && marked("outcome").length > 0;
    replace(question,
      h("div", { class: "row" }, end("From", "exposure"), end("to", "outcome")),
      h("div", { class: "row" }, "Given",
        given.map((name) => button(`${name} ×`, () => toggleMark(name, "adjusted"), { class: "chip", "aria-label": `Stop conditioning on ${name}` })),
        select("Condition on", [["", given.length ? "add…" : "nothing"], ...free], "", (name) => name && toggleMark(name, "adjusted"))),
      !isPicked && h("p", { class: "verdict" }, "Pick two variables, here or in the drawing, to see the paths between them."));
    answer.classList.add("stale");
    if (isPicked) pathLine.ask({ document: saved.document });
    else pathLine.forget(), showPaths({});
    for (const panel of panels) panel.update();
  },

  leave: () => pathLine.forget(),

  click(name) {
    if (typeof name !== "string") return;
    const { marks } = nodeNamed(name);
    const fixed = marks.find((mark) => mark === "latent" || mark === "selected");
    const own = marks.find((mark) => mark !== fixed);
    if (fixed && !own) return toast(`${name} is ${fixed}, so it cannot be picked or conditioned on. Change that under Draw.`);
    toggleMark(name, own ?? ["exposure", "outcome"].find((mark) => !marked(mark).length) ?? "adjusted");
  },
};
