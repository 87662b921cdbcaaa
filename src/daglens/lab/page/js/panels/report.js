// A check's verdict, violations and repairs.

import { call } from "../api.js";
import { overlay, paint } from "../canvas.js";
import { button, codeBox, h, toast, whilePointedAt } from "../dom.js";
import { swapEdge } from "../edits.js";
import { download } from "../files.js";

const TONES = { contradicted: "bad", "not contradicted": "good", untestable: "" };
const sentence = (text) => text[0].toUpperCase() + text.slice(1);

export function showReport(reply, job, runAgain) {
  const lines = reply.violations.map(({ pair: [from, to] }, at) => ({ from, kind: "--", to, style: "violation lit", label: String(at + 1) }));
  const restore = () => (overlay(lines), paint("replaced"), paint("lit"));
  overlay(lines);

  const violation = ({ pair, text, details }, at) =>
    h("li", { tabindex: 0, ...whilePointedAt(() => (overlay([lines[at]]), paint("lit", pair)), restore) },
      h("div", {}, h("b", {}, `${at + 1}. `), text), details.map((detail) => h("div", {}, detail)));

  function option({ text, edit: { kind, tail, head } }) {
    const added = { from: tail, kind: kind === "add hidden common cause" ? "<->" : "->", to: head };
    const removed = kind === "reverse arrow" ? { from: head, kind: "->", to: tail } : null;
    const preview = () => (overlay([{ ...added, style: "proposed" }]), paint("replaced", removed ? [removed] : []));
    const element = button(sentence(text), () => (swapEdge(removed, added), runAgain()),
      whilePointedAt(preview, () => element.isConnected && restore()));
    return element;
  }

  async function save() {
    const file = await call("report", { job });
    if (file.error) toast(file.error);
    else download(file.name, file.text);
  }

  return [
    h("p", { class: `verdict ${TONES[reply.verdict]}`, role: "status" }, h("b", {}, `${sentence(reply.verdict)}. `), sentence(reply.summary)),
    h("ol", { class: "list paths", "aria-label": "Violations" }, reply.violations.map(violation)),
    reply.more > 0 && h("p", { class: "soft" }, `The report has ${reply.more} more.`),
    reply.repairs.length > 0 && h("h2", {}, "What to change, best first"),
    h("ul", { class: "list", "aria-label": "Repairs" }, reply.repairs.map(({ options, explains, consequences }) =>
      h("li", {}, h("div", { class: "row" }, options.map(option)),
        h("div", {}, [options.length > 1 && "The data cannot choose among these.", explains, ...consequences].filter(Boolean).join(" "))))),
    h("div", { class: "row" }, button("Download the report", save)),
    reply.notes.map((note) => h("p", { class: "soft" }, note)),
    codeBox(reply.code),
  ];
}
