// The Simulate view: a model's text, sliders for its numbers, and its answers.

import { call, channel } from "../api.js";
import { show } from "../canvas.js";
import { button, byId, codeBox, h, problem, replace, select, toast, toggle } from "../dom.js";
import { marked } from "../edits.js";
import { model, persist, saved } from "../store.js";
import { fit } from "../viewport.js";
import { plots } from "./plots.js";

const SIZES = [30, 100, 300, 1000, 3000, 10000, 30000, 100000];
const OWN = { linear: "My diagram, with numbers", binary: "My diagram, with yes or no" };
let presets = [], latest = null, drawn = "", sliderShape = "", cancelling = null, turning = null;
const state = () => saved.simulation;

const [starts, question, verdict, sliders, search, code] = Array.from({ length: 6 }, () => h("div"));
const error = problem();
const text = h("textarea", { rows: 7, spellcheck: "false", "aria-label": "Model as text" });

function slider(label, properties, oninput) {
  const output = h("output"), input = h("input", { type: "range", "aria-label": label, ...properties });
  input.addEventListener("input", () => oninput(input.valueAsNumber, output));
  return { input, output, element: h("label", { class: "slider" }, label, input, output) };
}

const size = slider("Sample size", { min: 0, max: SIZES.length - 1 }, (at) => change({ n: SIZES[at] }));
let knobSliders = [];

replace(byId("simulate"), starts, question, verdict, search, h("h2", {}, "Numbers"), sliders, size.element,
  h("div", { class: "row" }, button("New sample", () => change({ seed: state().seed + 1 }))),
  h("h2", {}, "Model"), text, error, code);

const line = channel("simulate", (reply) => {
  error.textContent = reply.error ?? "";
  verdict.classList.remove("stale");
  byId("plots").classList.toggle("stale", Boolean(reply.error));
  if (reply.error) return replace(verdict, h("p", { class: "verdict" }, reply.error.split("\n")[0]));
  latest = reply;
  turning = null;
  Object.assign(state(), { text: reply.text, x: reply.x, y: reply.y, given: reply.given });
  persist();
  if (text.value !== reply.text) text.value = reply.text;
  show(reply.document);
  const shape = JSON.stringify([reply.names, reply.document.edges]);
  if (shape !== drawn) (drawn = shape), fit();
  replace(byId("plots"), plots(reply));
  replace(code, codeBox(reply.code));
  showQuestion(reply);
  showKnobs(reply);
  showCancellation(reply);
});

function change(parts, turn = turning) {
  Object.assign(state(), parts);
  turning = turn;
  persist();
  const { start, ...asked } = state();
  size.input.value = SIZES.indexOf(asked.n);
  size.output.value = asked.n.toLocaleString("en");
  replace(starts, h("div", { class: "row" }, h("label", {}, "Start from", select("Start from",
    [["", "the text below"], ...presets.map(([title]) => title), ...Object.entries(OWN)], start, begin))));
  for (const answer of [verdict, byId("plots")]) answer.classList.add("stale");
  const places = start in OWN ? Object.fromEntries(saved.document.nodes.map(({ name, x, y }) => [name, [x, y]])) : {};
  line.ask({ ...asked, turn, places });
}

function showModel() {
  text.value = state().text;
  drawn = sliderShape = "";
  change({}, null);
}

const replaceModel = (parts) => model.commit({ ...state(), ...parts });
model.onChange(() => saved.view === "simulate" && showModel());

async function begin(start) {
  const preset = presets.find(([title]) => title === start);
  if (preset) return replaceModel({ start, text: preset[1], x: preset[2], y: preset[3], given: preset[4] });
  if (!start) return;
  const reply = await call("model", { document: saved.document, kind: start });
  if (reply.error) return toast(saved.document.nodes.length ? reply.error : "Draw a diagram first.");
  replaceModel({ start, text: reply.text, x: marked("exposure")[0] ?? "", y: marked("outcome")[0] ?? "", given: marked("adjusted") });
}

text.addEventListener("input", () => ((sliderShape = ""), change({ text: text.value, start: "" }, null)));

const flip = (name) => change({ given: state().given.includes(name) ? state().given.filter((other) => other !== name) : [...state().given, name] });

async function showWitness() {
  const { x, y, given } = state(), reply = await call("witness", { document: latest.document, x, y, given });
  if (reply.error) toast(reply.error);
  else replaceModel({ start: "", text: reply.text });
}

function showQuestion({ names, x, y, given, independent, separated, proof }) {
  const others = names.filter((name) => name !== x && name !== y);
  replace(question,
    h("div", { class: "row" },
      h("label", {}, "From", select("Cause", names, x, (name) => change({ x: name, y: name === y ? x : y }))),
      h("label", {}, "to", select("Effect", names, y, (name) => change({ y: name, x: name === x ? y : x })))),
    others.length > 0 && h("div", { class: "row" }, "Given", others.slice(0, 30).map((name) => toggle(name, given.includes(name), () => flip(name)))));
  const lead = `${x} and ${y} are ${independent ? "independent" : "dependent"}${given.length ? ` given ${given.join(", ")}` : ""}`;
  const sentence = independent === null ? proof : independent ? `${lead}, ${proof}${separated ? "" : ", although a path is open"}.` : `${lead}: ${proof}.`;
  replace(verdict, h("p", { class: `verdict ${independent ? "good" : "bad"}`, role: "status" }, sentence));
}

const rounded = (value) => String(Number(value.toFixed(3)));

function showKnobs({ knobs }) {
  // A slider that is being dragged must stay in place, so they are made anew only for a new model.
  const shape = JSON.stringify(knobs.map((knob) => knob.label));
  if (shape !== sliderShape) {
    sliderShape = shape;
    knobSliders = knobs.map(({ label, low, high, number }) =>
      slider(label, { min: low, max: high, step: 0.01 }, (value, output) => ((output.value = value), change({}, [number, value]))));
    cancelling = null;
    replace(sliders, knobSliders.map((each) => each.element), !knobs.length && h("p", { class: "soft" }, "This model has no numbers to turn."));
  }
  knobs.forEach(({ value }, at) => ((knobSliders[at].input.value = value), (knobSliders[at].output.value = rounded(value))));
}

function showCancellation({ cancellation: knob, separated }) {
  const key = knob && `${knob.number} ${knob.exact}`;
  if (!knob || cancelling?.key !== key) {
    // Its middle is the very value at which the paths cancel.
    const span = knob && Math.max(Math.abs(knob.value - knob.root), Math.abs(knob.root));
    cancelling = knob && { key, span, ...slider("Find the cancellation", { min: -20, max: 20, list: "middle" }, (step) =>
      change({}, [knob.number, step ? rounded(knob.root + (span * step) / 20) : knob.exact])) };
    replace(search, !separated && h("div", { class: "row" }, button("Show a witness", showWitness, { title: "A model of coins and copies in which they are dependent" })),
      knob && [cancelling.element, h("datalist", { id: "middle" }, h("option", { value: 0 })),
        h("p", { class: "soft" }, `This turns “${knob.label}”. At ${knob.exact}, in the middle, the open paths cancel.`)]);
  }
  if (!knob) return;
  cancelling.input.value = (20 * (knob.value - knob.root)) / cancelling.span;
  cancelling.output.value = rounded(knob.value);
}

export const simulate = {
  hint: "Click a variable to condition on it.",
  editable: () => false,

  start(reply) {
    presets = reply.presets ?? [];
    const [start = "", model = "", x = "", y = "", given = []] = presets[0] ?? [];
    saved.simulation = { start, text: model, x, y, given, n: 3000, seed: 1, ...saved.simulation };
  },

  load: (parts) => replaceModel({ ...parts, start: "" }),
  shown: () => latest?.document,
  update: showModel,
  leave: () => line.forget(),
  click: (name) => typeof name === "string" && flip(name),
};
