// The main view: the tree table, and under it the graph and the details of the selected row.

import { current, go, link, remember, vary } from "../core/address.js";
import { pause } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { sentence } from "../core/format.js";
import { dateField, exportButton, filterField, select } from "../parts/controls.js";
import { notice } from "../parts/states.js";
import { toast } from "../parts/toast.js";
import { details } from "../tree/details.js";
import { allLevels, openLevels } from "../tree/exports.js";
import { graphPane } from "../tree/graph.js";
import { Grid } from "../tree/grid.js";
import { levelCache } from "../tree/neighbourhood.js";
import { Tree } from "../tree/tree.js";
import { tableView } from "./table-frame.js";

const DIRECTIONS = ["upstream", "downstream"];
/** With whether each is shown at first. Indirect edges would bury a column's sources. */
const FILTERS = [
  ["temporary", "Temporary", true, "Temporary tables. Without them, what lies beyond is listed"],
  ["adhoc", "Ad hoc", true, "Edges from queries of no task"],
  ["indirect", "Indirect", false, "Columns that only filter, join, group or sort"],
];
const SELECTING_MILLISECONDS = 80;
let panesShown = true;

export const lineage = tableView("lineage", async (table, params, signal, badges) => {
  const name = table.column ? `${table.name}.${table.column}` : table.name;
  const directions = DIRECTIONS.includes(params.direction) ? [params.direction] : DIRECTIONS;
  const filters = { as_of: params.as_of };
  for (const [key, , shown] of FILTERS) filters[key] = params[key] ? params[key] === "yes" : shown;

  const tree = new Tree(filters, signal);
  await tree.plant(name, directions, params.q, params.open);
  const panes = selectionPanes(table, params, filters, signal);
  const note = () => {
    if (signal.aborted) return;
    const row = grid.selected === tree.roots[0] ? null : grid.selected.key;
    remember({ open: tree.openRows(), row, highlight: params.highlight });
  };
  const openAll = async (tops) => {
    if (!(await tree.openAll(tops))) toast("That is a part. Do it again to open more.");
  };
  const grid = new Grid({
    tree,
    badges,
    past: Boolean(params.as_of),
    isFiltered: () => Boolean(params.q),
    onselect(branch) {
      panes.show(branch);
      note();
    },
    onenter: ({ row }) => go("lineage", traceParams(row)),
    onstar: (branch) => openAll([branch]),
  });
  tree.onchange = () => {
    grid.draw();
    note();
  };
  grid.draw(params.row);
  requestAnimationFrame(() => grid.reveal());

  const narrow = () =>
    tree.plant(name, directions, params.q, tree.openRows()).catch((error) => {
      if (!signal.aborted) toast(sentence(error.message));
    });
  const whole = {
    title: `${name} all levels`,
    csv: () => allLevels(name, directions, filters, signal),
  };
  const toolbar = h(
    "div.toolbar",
    levelPicker(table, name),
    directionPicker(params.direction),
    FILTERS.map(([key, title, , hint]) => filterBox(key, title, hint, filters[key])),
    dateField("As of", "as_of", params.as_of),
    h("span.spacer"),
    filterField("Filter", params, signal, narrow),
    h("button", { onclick: () => openAll(tree.roots) }, "Open all"),
    exportButton("Export all levels", whole, signal),
  );
  return {
    content: [
      params.as_of && pastNotice(params),
      toolbar,
      h("div.browser", h("div.tree-pane", grid.element), panes.element),
    ],
    csv: () => openLevels(tree, badges),
  };
});

function pastNotice(params) {
  const moment = /^[\d-]{10}$/.test(params.as_of) ? `${params.as_of} 00:00 UTC` : params.as_of;
  return notice(
    "warn",
    `These are the edges of ${moment}. Last writes, tags and heat are today's. `,
    link("lineage", { ...params, as_of: null }, "Back to now"),
  );
}

function selectionPanes(table, params, filters, signal) {
  const graph = h("section.pane", { "aria-label": "Graph" });
  const about = h("section.pane", { "aria-label": "Details" });
  const ask = levelCache(filters, signal);
  let selection = null;

  function oncolumn(column) {
    params.highlight = column;
    if (!signal.aborted) remember({ highlight: column });
  }

  function show(branch) {
    if (selection) params.highlight = null;
    const delay = selection ? SELECTING_MILLISECONDS : 0; // An arrow key may be held down.
    selection?.abort();
    selection = new AbortController();
    const shared = { signal: AbortSignal.any([signal, selection.signal]), traceParams };
    const draw = () => {
      fill(about, details(branch, { ...shared, table, asOf: filters.as_of }));
      fill(graph, graphPane(branch, { ...shared, ask, column: params.highlight, oncolumn }));
    };
    pause(delay, shared.signal).then(draw, () => {});
  }

  return { element: h("div.panes", graph, about, foldButton()), show };
}

/** Gives the panes' room to the tree, as a DAG's tab has little. */
function foldButton() {
  const onclick = () => button.setAttribute("aria-expanded", (panesShown = !panesShown));
  const names = { "aria-label": "Graph and details", title: "Show or hide the graph and details" };
  const button = h(
    "button.folder",
    { onclick, "aria-expanded": panesShown, ...names },
    h("span.twisty"),
  );
  return button;
}

/** Another root, with the same direction, filters and date. */
function traceParams({ name }) {
  const { direction, temporary, adhoc, indirect, as_of } = current().params;
  return { name, direction, temporary, adhoc, indirect, as_of };
}

function levelPicker(table, chosen) {
  const columns = table.columns.map(({ name }) => name);
  if (table.column && !columns.includes(table.column)) columns.push(table.column);
  const options = [[table.name, "Whole table"], ...columns.map((c) => [`${table.name}.${c}`, c])];
  const onchange = ({ target }) => go("lineage", traceParams({ name: target.value }));
  return select({ onchange, "aria-label": "Column", "data-control": "level" }, options, chosen);
}

function directionPicker(chosen) {
  const options = [
    ["", "Both ways"],
    ["upstream", "Upstream"],
    ["downstream", "Downstream"],
  ];
  const onchange = ({ target }) => vary({ direction: target.value });
  return select(
    { onchange, "aria-label": "Direction", "data-control": "direction" },
    options,
    chosen,
  );
}

function filterBox(key, title, hint, checked) {
  const onchange = ({ target }) => vary({ [key]: target.checked ? "yes" : "no" });
  const box = h("input", { type: "checkbox", checked, onchange, "data-control": key });
  return h("label", { title: hint }, box, title);
}
