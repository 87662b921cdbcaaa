// A discovered class, shown in the diagram's place until it is taken or put away.

import { paint, show } from "../canvas.js";
import { button, byId, codeBox, h, toast, whilePointedAt } from "../dom.js";
import { nodeNamed } from "../edits.js";
import { adopt } from "../files.js";
import { fit } from "../viewport.js";

export function showDiscovery(reply, close) {
  const loose = new Set(reply.undirected.map((pair) => JSON.stringify(pair)));
  const edges = reply.document.edges.map((edge) => (loose.has(JSON.stringify([edge.from, edge.to])) ? { ...edge, kind: "--" } : edge));
  const drawnAs = ({ pair }) => edges.find((edge) => pair.includes(edge.from) && pair.includes(edge.to));
  document.body.classList.add("previewing");
  byId("empty").hidden = true;
  show({ ...reply.document, edges });
  paint("conflict", reply.edges.filter((reason) => reason.kind === "conflict").map(drawnAs));
  fit();

  function take() {
    close();
    const nodes = reply.document.nodes.map((node) => ({ ...node, marks: nodeNamed(node.name)?.marks ?? [] }));
    adopt({ document: { ...reply.document, nodes } });
    if (loose.size) toast("The undirected edges were given arbitrary directions. Reverse those that you know to be wrong.");
  }

  function item(reason) {
    const edge = drawnAs(reason);
    return h("li", { tabindex: 0, ...whilePointedAt(() => paint("lit", [...reason.pair, edge]), () => paint("lit")) },
      h("div", { class: "mono" }, reason.pair.join(` ${edge.kind} `), reason.kind === "conflict" && "  (conflict: perhaps a hidden common cause)"),
      h("div", {}, reason.text));
  }

  return [
    h("p", { class: "verdict", role: "status" }, `Arrows found: ${edges.length - loose.size}. Edges without a direction: ${loose.size}.`),
    h("div", { class: "row" }, button("Use as my diagram", take), button("Back to my diagram", close)),
    h("ul", { class: "list paths", "aria-label": "Edges found" }, reply.edges.slice(0, 300).map(item)),
    reply.notes.map((note) => h("p", { class: "soft" }, note)),
    codeBox(reply.code),
  ];
}
