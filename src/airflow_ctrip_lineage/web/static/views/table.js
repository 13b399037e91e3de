// A table's columns, jobs, partitions and runs.

import { link } from "../core/address.js";
import { keys } from "../core/csv.js";
import { fill, h } from "../core/dom.js";
import { ago, number, time } from "../core/format.js";
import { BADGE_FIELDS, pill, statePill } from "../parts/badges.js";
import { choice, filterField } from "../parts/controls.js";
import { noMatch, pagedList, table as tableOf } from "../parts/list.js";
import { jobLink, nodeLink, some } from "../parts/names.js";
import { command, empty, notice } from "../parts/states.js";
import { tableView } from "./table-frame.js";

const COLUMN_KEYS = ["type", "comment", "partition", "provisional", "sources"];
const ACCESSES = [
  ["", "reads and writes"],
  ["write", "writes"],
  ["read", "reads"],
];

export const columns = tableView("columns", async (table, params, signal, badges) => {
  const all = table.columns.map((c) => ({ ...c, column: c.name, name: `${table.name}.${c.name}` }));
  const matches = ({ column, comment }) =>
    `${column} ${comment ?? ""}`.toLowerCase().includes((params.q ?? "").toLowerCase());
  const title = ({ name, column, partition, provisional }) => [
    link("lineage", { name }, column),
    partition && pill("partition"),
    provisional && pill("provisional", "warn", "Named after the select list"),
  ];
  const layout = [
    ["Column", title],
    ["Type", (row) => h("code", row.type)],
    ["Comment", (row) => row.comment],
    ["Comes from", (row) => some(row.sources, (name) => nodeLink(name))],
    ["Tags", (row) => badges.tags(row.name)],
    ["Heat", (row) => badges.heat(row.name), "tight"],
  ];
  const list = h("div.paged");
  const draw = () => {
    const rows = all.filter(matches);
    fill(list, rows.length ? tableOf("Columns", layout, rows) : noMatch(params.q));
  };
  draw();
  const advice = ["Scan its DDL, or run ", command("ctrip-lineage import-schemas CONN_ID"), "."];
  const content = [
    !table.schema_known && notice("plain", "These are the columns that queries named. ", advice),
    h(
      "div.toolbar",
      filterField("Filter columns", params, signal, draw),
      h("span.muted", table.location),
    ),
    list,
  ];
  return {
    content: all.length ? content : empty("No column is known", advice),
    csv: async () => ({
      fields: { ...keys("column", ...COLUMN_KEYS), ...BADGE_FIELDS },
      rows: await badges.addTo(all.filter(matches)),
    }),
  };
});

export const producers = jobsView("producer", "Reads", [
  "No job is known to write it",
  "If one does, let it run once, or scan its files.",
]);

export const consumers = jobsView("consumer", "Writes", [
  "No job is known to read it",
  "People's queries show only where an engine has the lineage hook. Install it before you drop this.",
]);

export const partitions = listView("partitions", {
  path: "table/partitions",
  layout: [
    ["Partition", (row) => h("code", row.partition)],
    ["Written", (row) => time(row.written)],
    ["By", jobLink],
    ["Rows", (row) => number(row.rows), "number"],
    ["Writes", (row) => number(row.writes), "number"],
  ],
  fields: keys("partition", "written", "job", "rows", "writes"),
  none: [
    "No partition is known",
    "They are listed once a run has written them. See Runs for other writes.",
  ],
});

export const runs = listView("runs", {
  path: "table/runs",
  control: ({ access = "" }) => choice("Show", "access", ACCESSES, access),
  layout: [
    ["Ended", (row) => time(row.time)],
    ["Job", jobLink],
    ["Access", (row) => row.access],
    ["State", (row) => statePill(row.state)],
    ["Partitions", (row) => some(row.partitions ?? [], (name) => h("code", name), 2)],
    ["Rows", (row) => number(row.rows), "number"],
  ],
  fields: keys("time", "started", "job", "run", "access", "state", "partitions", "rows"),
  none: ["No such run is known", "A scan of files gives no runs. Let one of its tasks run."],
});

function jobsView(role, otherEnd, none) {
  return listView(`${role}s`, {
    path: "table/jobs",
    fixed: { role },
    control: (params, signal, list) => filterField("Filter by name", params, signal, list.reload),
    layout: [
      ["Job", (row) => [jobLink(row), row.type === "adhoc" && pill("ad hoc")]],
      ["Engine", (row) => row.engine],
      [otherEnd, (row) => some(row.tables, (name) => nodeLink(name))],
      ["Last run", (row) => ago(row.last_run)],
    ],
    fields: keys("job", "type", "engine", "tables", "last_run"),
    none,
  });
}

function listView(view, { path, fixed, control, layout, fields, none }) {
  return tableView(view, async ({ name }, { q, access }, signal) => {
    const params = { ...fixed, name, q, access };
    const list = pagedList({
      path,
      params,
      signal,
      draw: (rows) => tableOf(view, layout, rows),
      none: () => empty(...none),
    });
    return {
      content: [control && h("div.toolbar", control(params, signal, list)), list.element],
      csv: async () => ({ fields, rows: await list.all(), caveat: list.caveat() }),
    };
  });
}
