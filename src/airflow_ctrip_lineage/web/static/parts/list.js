// Tables of rows, and lists that the API gives page by page.

import { everything, hasMore, settled } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { number, time } from "../core/format.js";
import { empty, failure, loading } from "./states.js";

const FIRST_PAGE = 50;
const LATER_PAGES = 200;
const OLDER_LEFT_OUT = "Older ones are left out.";

/** Each of `columns` is `[title, cell(row), class]`. */
export function table(label, columns, rows) {
  const heading = ([title, , look = ""]) => h(`th.${look}`, { scope: "col" }, title);
  const cell =
    (row) =>
    ([, draw, look = ""]) =>
      h(`td.${look}`, draw(row));
  return h(
    "table.list",
    { "aria-label": label },
    h("thead", h("tr", columns.map(heading))),
    h(
      "tbody",
      rows.map((row) => h("tr", columns.map(cell(row)))),
    ),
  );
}

export function showing(shown, total) {
  return `Showing ${number(shown)} of ${number(total)}`;
}

/**
 * `draw(items)` shows the items, and `none(page)` their absence.
 * `params` is read at each request, so change it and `reload`.
 */
export function pagedList({ path, params, signal, draw, none, bounds }) {
  const element = h("div.paged");
  let request = null;
  let truncated = false;

  async function load(earlier = [], more = {}) {
    request?.abort();
    request = new AbortController();
    const stop = AbortSignal.any([signal, request.signal]);
    const asked = { offset: earlier.length, limit: earlier.length ? LATER_PAGES : FIRST_PAGE };
    const meanwhile = (page) => {
      if (page.as_of && page.items.length) show(page, [...earlier, ...page.items]);
      else if (!earlier.length) fill(element, loading("Working it out over the whole warehouse…"));
    };
    if (!element.firstChild) fill(element, loading());
    try {
      const page = await settled(path, { ...params, ...asked, ...more }, stop, meanwhile);
      show(page, [...earlier, ...page.items]);
    } catch (error) {
      if (!stop.aborted)
        fill(
          element,
          failure(error, () => load()),
        );
    }
  }

  function show(page, items) {
    truncated = page.total != null && page.truncated;
    const hadFocus = element.querySelector("footer")?.contains(document.activeElement);
    const nothing = () => (params.q && path !== "search" ? noMatch(params.q) : none(page));
    fill(element, items.length ? draw(items) : nothing(), footer(page, items));
    if (hadFocus) element.querySelector("footer button, footer").focus({ preventScroll: true });
  }

  function footer(page, items) {
    const more = hasMore(page, items.length);
    const part = page.total == null ? `Showing the first ${number(items.length)}` : null;
    const refresh = () => load([], { refresh: true });
    return h(
      "footer",
      { tabindex: -1 },
      more && [
        h("span.partial", part ?? showing(items.length, page.total)),
        h("button", { onclick: () => load(items) }, "Show more"),
      ],
      truncated && h("span.partial", OLDER_LEFT_OUT),
      page.as_of && h("span.muted", "As of ", time(page.as_of), page.computing && ", updating…"),
      page.as_of && h("button.quiet", { onclick: refresh }, "Refresh"),
    );
  }

  load();
  return {
    element,
    reload: () => load(),
    caveat: () => (truncated ? OLDER_LEFT_OUT : ""),
    all: () => everything(path, params, signal, bounds),
  };
}

export function noMatch(text) {
  return empty(`Nothing here matches “${text}”`, "Shorten the filter, or clear it.");
}
