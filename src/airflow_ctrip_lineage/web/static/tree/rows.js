// The rows of the tree table: one for each branch, and a note under a level that is not all there.

import { fill, h } from "../core/dom.js";
import { ago, number } from "../core/format.js";
import { pill } from "../parts/badges.js";
import { showing } from "../parts/list.js";
import { jobLink, nodeName } from "../parts/names.js";

export const HEADINGS = ["Name", "Task", "Engine", "Last write", "Tags", "Heat"];
const HIDDEN = { temporary: "temporary", adhoc: "ad hoc", indirect: "indirect" };
const DIRECTIONS = { upstream: "Upstream of", downstream: "Downstream of" };
const NEXT_STEP = {
  upstream: "Nothing known feeds it. If a job does, run or scan that job.",
  downstream: "Nothing known is made from it. Its readers are under Consumers.",
};

export function branchRow(branch, badges) {
  const { row, parent } = branch;
  const edges = parent ? row.edges : [];
  const jobs = [...new Map(edges.map((edge) => [edge.job, edge])).values()];
  const engines = [...new Set(edges.map((edge) => edge.engine).filter(Boolean))];
  const others = jobs.length > 1 && pill(`+${jobs.length - 1}`, "", "More jobs: select the row");
  const element = treeRow(
    branch.level,
    cell(
      h("span.twisty", { "aria-hidden": true }),
      !parent && h("span.direction", DIRECTIONS[branch.direction]),
      nodeName(row),
      marks(branch),
      h("span.part"),
      h("span.left-out"),
    ),
    cell(jobs.length > 0 && h("span.job", jobLink(jobs[0])), others),
    cell(h("span.engines", { title: engines.join(", ") }, engines.join(", "))),
    cell(ago(row.last_write)),
    cell(badges.tags(row.name)),
    cell(badges.heat(row.name)),
  );
  // The row is the tab stop. The details have the same links for the keyboard.
  for (const anchor of element.querySelectorAll("a")) anchor.tabIndex = -1;
  return element;
}

export function updateBranchRow(element, branch) {
  const { parent } = branch;
  if (branch.opens) element.setAttribute("aria-expanded", branch.open);
  if (parent) element.setAttribute("aria-setsize", parent.total);
  element.querySelector(".repeat").hidden = !branch.repeat;
  // The note that says so too is 50 rows further down.
  const isPart = branch.open && branch.children?.length < branch.total;
  fill(element.querySelector(".part"), isPart && sharePill(branch));
  const hidden = branch.open && branch.total > 0 && hiddenText(branch);
  element.querySelector(".left-out").textContent = hidden ? `${hidden} hidden` : "";
}

export function noteRow(branch) {
  const element = treeRow(branch.level + 1, cell());
  element.classList.add("note");
  element.firstChild.colSpan = HEADINGS.length;
  return element;
}

/** What there is to say under an open branch, as `[text, action]`; or null. */
export function noteOf(branch, { filtered, past }) {
  const { children, total, error } = branch;
  if (branch.loading) return ["Loading…"];
  if (error) return [error.message, "Try again"];
  if (children.length < total) return [`${showing(children.length, total)}.`, "Show more"];
  if (children.length) return null;
  const hidden = hiddenText(branch);
  if (hidden) return [`Hidden by the filters: ${hidden}.`];
  if (branch.parent) return ["Nothing further."];
  if (filtered) return ["No name matches. Shorten the filter."];
  return [past ? "No edge is known of that time. Try another date." : NEXT_STEP[branch.direction]];
}

export function updateNoteRow(element, [text, action]) {
  if (element.dataset.text === text) return;
  element.dataset.text = text;
  element.classList.toggle("acts", Boolean(action));
  const button = action && h("button", { tabindex: -1 }, action);
  fill(element.querySelector(".cell"), h("span", text), button);
}

function sharePill({ children, total }) {
  const advice = "Show more is after the last of these rows";
  return pill(`${number(children.length)} of ${number(total)}`, "warn", advice);
}

function hiddenText({ hidden }) {
  return Object.entries(hidden)
    .filter(([, count]) => count)
    .map(([kind, count]) => `${number(count)} ${HIDDEN[kind]}`)
    .join(", ");
}

function marks({ row, parent, cycle }) {
  const through = row.via?.length > 0 && `Through ${row.via.join(", ")}`;
  return [
    cycle && pill("cycle", "warn", "It is already on the path from the top"),
    pill("repeat", "repeat", "It is also listed nearer to the top of the tree"),
    row.type === "report" && pill("report", "accent", row.owner),
    row.temporary && pill("temporary"),
    parent && row.adhoc && pill("ad hoc", "", "Only queries of no task make this edge"),
    parent && row.indirect && pill("indirect", "", "It filters, joins, groups or sorts"),
    through && pill("via temporary", "", through),
  ];
}

function treeRow(level, ...cells) {
  const element = h("tr", { role: "row", tabindex: -1, "aria-level": level }, cells);
  element.style.setProperty("--depth", level - 1);
  return element;
}

function cell(...content) {
  return h("td", { role: "gridcell" }, h("div.cell", content));
}
