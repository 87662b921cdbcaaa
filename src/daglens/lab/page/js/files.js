// Opening and saving.

import { call } from "./api.js";
import { button, byId, replace, toast } from "./dom.js";
import { diagram, model, saved } from "./store.js";
import { fit } from "./viewport.js";

export function download(name, content) {
  const address = URL.createObjectURL(content instanceof Blob ? content : new Blob([content]));
  Object.assign(document.createElement("a"), { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

async function asPng(drawing) {
  const image = new Image();
  image.src = URL.createObjectURL(new Blob([drawing], { type: "image/svg+xml" }));
  await image.decode();
  const scale = Math.min(3, 12_000 / Math.max(image.width, image.height));
  const sheet = new OffscreenCanvas(image.width * scale, image.height * scale);
  sheet.getContext("2d").drawImage(image, 0, 0, sheet.width, sheet.height);
  URL.revokeObjectURL(image.src);
  return sheet.convertToBlob();
}

async function save(format, document) {
  byId("save-menu").hidePopover();
  if (!document) return toast("What is shown is not your diagram yet. Use it as your diagram, and then save it.");
  if (format === "model") return download("simulation.model", saved.simulation.text);
  const reply = await call("export", { document, format: format === "png" ? "svg" : format });
  if (reply.error || reply.note) toast(reply.error ?? reply.note);
  if (reply.error) return;
  if (format === "png") download("diagram.png", await asPng(reply.text));
  else download(reply.name, reply.text);
}

/** Takes a diagram from the server, and with it the text of its model if it has one. */
export function adopt(reply) {
  if (reply.error) return toast(reply.error);
  if (reply.note) toast(reply.note);
  if (reply.model) model.commit({ ...saved.simulation, text: reply.model, start: "" });
  diagram.commit(reply.document);
  fit();
}

/** `shown()` gives the diagram that is on the screen. */
export function offerFormats(formats, shown) {
  const others = [["svg", "SVG picture"], ["png", "PNG picture"], ["model", "model text"]];
  const choices = [...formats.map((format) => [format, format]), ...others];
  replace(byId("save-menu"), choices.map(([format, label]) => button(label, () => save(format, shown()), { "data-format": format })));
}

/** A file input that forgets its choice, so that the same file can be opened twice. */
export const onFileChosen = (take) => ({ target }) => {
  if (target.files[0]) take(target.files[0]);
  target.value = "";
};

export function acceptDrops(take) {
  const mark = (on) => (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", on);
    if (event.type === "drop" && event.dataTransfer.files[0]) take(event.dataTransfer.files[0]);
  };
  addEventListener("dragover", mark(true));
  addEventListener("dragleave", mark(false));
  addEventListener("drop", mark(false));
}
