// The table that was dropped in: its columns, and how each is to be read.

import { channel, upload } from "../api.js";
import { button, h, problem, replace, select } from "../dom.js";
import { onFileChosen } from "../files.js";
import { persist, saved } from "../store.js";

const TYPES = ["categorical", "numeric", "case-sensitive", "case-insensitive", "dmy", "mdy"];
const LIKE_COUNTS = /^(n|counts?|freq|frequency)$/i;
const isUsed = (name) => saved.document.nodes.some((node) => node.name === name);
/** A column stands for another variable only while that is in the diagram, and the column is not. */
const renames = () =>
  Object.fromEntries(Object.entries(saved.reading.rename).filter(([column, variable]) => isUsed(variable) && !isUsed(column)));
const fresh = (name) => ({ name, counts: "", types: {}, rename: {}, missing: "" });

/** `onchange` is called whenever what a check would read has changed. */
export function tableView(onchange) {
  let table = null, limit = Infinity, arriving = null;
  const body = h("div"), error = problem();
  const input = h("input", { type: "file", "aria-label": "Table file", hidden: true, onchange: onFileChosen(take) });
  const line = channel("columns", accept);

  function reading() {
    const { counts, types, missing } = saved.reading, rename = renames();
    return { counts: counts || null, types, rename, missing: missing.split(",").map((value) => value.trim()).filter(Boolean) };
  }

  function accept(reply) {
    error.textContent = reply.error ?? "";
    if (!reply.error) table = reply;
    render();
    onchange();
  }

  async function take(file) {
    if (file.size > limit) return accept({ error: `${file.name} is larger than the page's limit of ${limit / 2 ** 20} MB. The command has none.` });
    arriving = file;
    line.forget();
    render();
    onchange();
    const reply = await upload("table", file);
    if (arriving !== file) return;
    arriving = null;
    if (!reply.error) saved.reading = fresh(file.name), persist();
    accept(reply);
  }

  function set(change) {
    change(saved.reading);
    persist();
    onchange();
    line.ask({ reading: reading(), table: table.id });
  }

  const setter = (part, name) => (value) => set((own) => (value ? (own[part][name] = value) : delete own[part][name]));

  function row(column, unmatched) {
    const { name } = column, { types } = saved.reading, rename = renames();
    const choices = [...new Set([rename[name], ...unmatched].filter(Boolean))];
    return [
      h("tr", {},
        h("td", { title: column.levels }, name),
        h("td", {}, select(`Type of ${name}`, [["", types[name] ? "as found" : (column.type ?? "unreadable")], ...TYPES], types[name] ?? "", setter("types", name))),
        h("td", {}, column.missing),
        h("td", {}, !isUsed(name) && choices.length > 0
          ? select(`Variable for ${name}`, [["", "none"], ...choices], rename[name] ?? "", setter("rename", name)) : isUsed(name) ? "✓" : "")),
      column.error && h("tr", {}, h("td", { colspan: 4 }, problem(column.error))),
    ];
  }

  function render() {
    if (arriving) return replace(body, h("p", { role: "status" }, `Reading ${arriving.name}…`));
    if (!table) return replace(body, button("Drop a table here, or click to choose one", () => input.click(), { class: "drop" }),
      h("p", { class: "soft" }, `CSV, Excel, Parquet, Stata, SPSS or SAS, up to ${limit / 2 ** 30} GB. It stays on this machine.`));
    const { counts, missing } = saved.reading, rename = renames();
    const named = [...table.names, ...Object.values(rename)];
    const unmatched = saved.document.nodes
      .filter(({ name, marks }) => !named.includes(name) && !marks.includes("latent") && !marks.includes("selected"))
      .map((node) => node.name);
    const likely = !counts && table.names.find((name) => LIKE_COUNTS.test(name));
    replace(body,
      h("div", { class: "row" }, h("b", {}, table.name), h("span", { class: "soft" }, `${table.rows.toLocaleString("en")} rows`), button("Change", () => input.click())),
      h("div", { class: "columns" }, h("table", {},
        h("tr", {}, ["column", "type", "missing", "in diagram"].map((text) => h("th", {}, text))),
        table.columns.toSorted((a, b) => isUsed(b.name) - isUsed(a.name)).map((column) => row(column, unmatched)))),
      h("div", { class: "row" },
        h("label", {}, "Counts", select("Column of counts", [["", "none"], ...table.names], counts, (name) => set((own) => (own.counts = name)))),
        h("label", {}, "Missing", h("input", { type: "text", size: 9, value: missing, placeholder: "such as -99", "data-key": "missing",
          onchange: ({ target }) => set((own) => (own.missing = target.value)) }))),
      likely && h("p", { class: "verdict bad" }, `Each row counts once. Does ${likely} say how often it occurs? `,
        button(`Use ${likely} as counts`, () => set((own) => (own.counts = likely)))));
  }

  return {
    element: h("div", {}, h("h2", {}, "Table"), body, error, input),
    take, render,
    choice: () => ({ reading: reading(), table: table.id }),
    names: () => (arriving ? null : table?.columns.map(({ name }) => renames()[name] ?? name)),

    start(reply) {
      limit = reply.limit ?? limit;
      if (saved.reading?.name !== reply.table) saved.reading = fresh(reply.table);
      if (reply.table) line.ask({ reading: reading() });
    },
  };
}
