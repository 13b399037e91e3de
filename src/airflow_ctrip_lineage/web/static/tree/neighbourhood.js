// What the small graph shows: a few tables on each side of the selection, and one column's path.

import { get } from "../core/api.js";

export const FOLD_AT = 4;
const STEPS = 2;
const SIDES = { upstream: -1, downstream: 1 };

/** Gives `ask(name, direction, limit)`, which fetches each level once. */
export function levelCache(filters, signal) {
  const levels = new Map();
  return (name, direction, limit) => {
    const key = `${direction} ${limit} ${name}`;
    if (!levels.has(key)) {
      // Indirect edges are no part of a column's path, and would take the few places of its level.
      const level = get("tree", { ...filters, indirect: false, name, direction, limit }, signal);
      level.catch(() => levels.delete(key));
      levels.set(key, level);
    }
    return levels.get(key);
  };
}

/**
 * Resolves to `layers` of boxes by their distance from the centre, and the `links` between them.
 * `column` is the one to follow, or null. `limits` says how far each layer has been unfolded.
 */
export async function neighbourhood({ branch, column, limits, ask }) {
  const graph = { layers: new Map(), links: [] };
  const { table } = branch.row;
  const centre = { name: table, table, column: null };
  const path = column && { name: `${table}.${column}`, table, column };
  place(graph, 0, path || centre, Boolean(path));
  const side = async (direction) => {
    // The way back to the top of the tree is never folded away.
    const back = direction === branch.direction ? [] : branch.ancestors().map(({ row }) => row);
    const follow = (start, steps, kept) =>
      spread(graph, { start, direction, steps, kept, limits, ask });
    if (path) await follow(path, STEPS, branch.row.column ? back : []);
    await follow(centre, path ? 1 : STEPS, branch.row.column ? [] : back);
  };
  await Promise.all(Object.keys(SIDES).map(side));
  return graph;
}

async function spread(graph, { start, direction, steps, kept, limits, ask }) {
  const onPath = Boolean(start.column);
  let frontier = [start];
  for (let step = 1; step <= steps && frontier.length; step++) {
    const [at, from] = [step * SIDES[direction], (step - 1) * SIDES[direction]];
    const limit = limits.get(at) ?? FOLD_AT;
    const levels = await Promise.all(frontier.map(({ name }) => ask(name, direction, limit)));
    const reached = new Map();
    let folded = 0;
    frontier.forEach((near, index) => {
      const { items, total } = levels[index];
      const next = (step === 1 || near.name === kept[step - 2]?.name) && kept[step - 1];
      const rows = next ? [next, ...items.filter(({ name }) => name !== next.name)] : items;
      let drawn = 0;
      for (const far of rows) {
        const boxes = graph.layers.get(at)?.boxes;
        if (boxes?.size >= limit && !boxes.has(far.table)) continue;
        const ends = [port(from, near), place(graph, at, far, onPath)];
        graph.links.push({ ends: at > 0 ? ends : ends.reverse(), onPath, dashed: far.adhoc });
        reached.set(far.name, far);
        drawn++;
      }
      folded += Math.max(0, total - drawn);
    });
    const layer = graph.layers.get(at);
    if (layer) layer.folded = folded;
    frontier = [...reached.values()].filter((row) => row.opens !== false).slice(0, 2 * FOLD_AT);
  }
}

function place(graph, at, node, onPath) {
  if (!graph.layers.has(at)) graph.layers.set(at, { boxes: new Map(), folded: 0 });
  const { boxes } = graph.layers.get(at);
  if (!boxes.has(node.table)) boxes.set(node.table, { columns: new Set(), onPath });
  if (node.column) boxes.get(node.table).columns.add(node.column);
  return port(at, node);
}

/** Names the place where links attach. */
export function port(layer, { table, column }) {
  return JSON.stringify([layer, table, column ?? null]);
}
