// Tags and heat. They cost more than the rows that they are on, so they are filled in later.

import { get } from "../core/api.js";
import { keys } from "../core/csv.js";
import { fill, h } from "../core/dom.js";
import { counted, number } from "../core/format.js";
import { toast } from "./toast.js";

const STATES = { success: "good", complete: "good", failed: "bad", fail: "bad" };
const NAMES_PER_REQUEST = 50;
const MOST_EXACT_IN_EXPORT = 200;
const ROWS_PER_PROGRESS = 250;
const LONGEST_QUERY = 6000; // Proxies refuse addresses of more than 8 kB.

/** Says in an export which rows' tags and heat were not worked out in full. */
export const BADGE_FIELDS = {
  ...keys("tags", "heat"),
  tags_and_heat_complete: (row) => !row.partial,
};

export function pill(text, kind = "", title = null) {
  return h(`span.pill.${kind}`, { title }, text);
}

export function statePill(state) {
  return state && pill(state.toLowerCase(), STATES[state.toLowerCase()]);
}

export function tagPill({ tag, level_name, inherited, possible }) {
  const how = possible ? "possibly inherited" : inherited ? "inherited" : "set here";
  const title = [tag, level_name, how].filter(Boolean).join(", ");
  return pill(possible ? `${tag}?` : tag, inherited ? "tag.inherited" : "tag", title);
}

export function tagPills(tags) {
  const ownLast = [...tags].sort((a, b) => b.inherited - a.inherited);
  return [...new Map(ownLast.map((tag) => [tag.tag, tag])).values()].map(tagPill);
}

export function heatBar(score, reads) {
  const bar = h("span");
  bar.style.width = `${score}%`;
  const title = `Heat ${Math.round(score)} of 100: ${counted(reads, "read")} in 30 days`;
  return h("span.heat", { title }, h("span.track", bar), String(Math.round(score)));
}

export class Badges {
  #quick;
  #exact;

  constructor(signal) {
    this.#quick = batching({ quick: true }, signal);
    this.#exact = batching({}, signal);
  }

  tags(name) {
    return this.#slot(name, ({ tags }) => tagPills(tags));
  }

  heat(name) {
    return this.#slot(name, ({ heat, reads_30d }) => heat != null && heatBar(heat, reads_30d));
  }

  /** Gives the rows their `tags` and `heat`, for an export. Many rows may be left `partial`. */
  addTo(rows) {
    const badgeOf = rows.length > MOST_EXACT_IN_EXPORT ? this.#quick : this.#exact;
    let done = 0;
    const completed = async (row) => {
      const { tags, heat, partial } = await badgeOf(row.name);
      if (++done % ROWS_PER_PROGRESS === 0) {
        toast(`Exporting: ${number(done)} of ${number(rows.length)} rows are ready…`);
      }
      return { ...row, heat, partial, tags: [...new Set(tags.map(({ tag }) => tag))] };
    };
    return Promise.all(rows.map(completed));
  }

  #slot(name, draw) {
    const pending = h("span.pending", { title: "Still being worked out" }, "…");
    const slot = h("span.badges", pending);
    const show = async () => {
      const badge = await this.#quick(name);
      fill(slot, draw(badge), badge.partial && pending);
      if (badge.partial) fill(slot, draw(await this.#exact(name)));
    };
    // A blank would say that it has no tags.
    show().catch((error) =>
      pending.replaceWith(h("span.muted", { title: error.message }, "unknown")),
    );
    return slot;
  }
}

/** Gives `badgeOf(name)`. Names that are asked for together share requests, sent one by one. */
function batching(params, signal) {
  const known = new Map();
  const waiting = [];

  async function fetchAll(wanted) {
    while (wanted.length) {
      const batch = wanted.splice(0, batchSize(wanted));
      try {
        const name = batch.map((one) => one.name);
        const { items } = await get("badges", { ...params, name }, signal);
        const found = new Map(items.map((item) => [item.name, item]));
        for (const one of batch) one.resolve(found.get(one.name) ?? { tags: [] });
      } catch (error) {
        for (const { name, reject } of [...batch, ...wanted.splice(0)]) {
          known.delete(name);
          reject(error);
        }
      }
    }
  }

  return (name) => {
    if (!known.has(name)) {
      if (!waiting.length) setTimeout(() => fetchAll(waiting.splice(0)));
      known.set(name, new Promise((resolve, reject) => waiting.push({ name, resolve, reject })));
    }
    return known.get(name);
  };
}

function batchSize(wanted) {
  let length = 0;
  const fits = ({ name }) => (length += `${new URLSearchParams({ name })}&`.length) < LONGEST_QUERY;
  return Math.max(1, wanted.slice(0, NAMES_PER_REQUEST).filter(fits).length);
}
