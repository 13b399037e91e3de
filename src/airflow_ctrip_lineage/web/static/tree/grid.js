// The tree table: an ARIA treegrid in which rows take the focus, and the selection follows it.

import { go } from "../core/address.js";
import { h } from "../core/dom.js";
import { HEADINGS, branchRow, noteOf, noteRow, updateBranchRow, updateNoteRow } from "./rows.js";

const ROWS_PER_PAGE_KEY = 10;

export class Grid {
  selected = null;
  #options;
  #body = h("tbody");
  #branchRows = new WeakMap();
  #noteRows = new WeakMap();
  #branches = new WeakMap();

  /**
   * `options` are `tree`, `badges`, `past`, `isFiltered()`, and `onselect`, `onenter` and `onstar`,
   * which take a branch.
   */
  constructor(options) {
    this.#options = options;
    const headings = HEADINGS.map((title) => h("th", { role: "columnheader" }, title));
    const attributes = {
      role: "treegrid",
      "aria-label": "Lineage",
      onclick: (event) => this.#click(event),
      ondblclick: (event) => this.#doubleClick(event),
      onkeydown: (event) => this.#key(event),
    };
    this.element = h("table.tree", attributes, h("thead", h("tr", headings)), this.#body);
  }

  /** Rows that stay are left in place, so that they keep the focus. */
  draw(selectedKey = this.selected?.key) {
    const { tree } = this.#options;
    const shown = tree.visible();
    const focused = this.#body.contains(document.activeElement) && document.activeElement;
    const [before, rows] = [focused && focused.sectionRowIndex, tree.roots.flatMap(this.#rowsOf)];
    const staying = new Set(rows);
    for (const row of [...this.#body.rows]) if (!staying.has(row)) row.remove();
    let next = this.#body.firstChild;
    for (const row of rows) {
      if (row === next) next = row.nextSibling;
      else this.#body.insertBefore(row, next);
    }
    const kept = shown.find(({ key }) => key === selectedKey);
    this.#select(kept ?? this.selected?.ancestors().find((one) => shown.includes(one)) ?? shown[0]);
    if (focused && !focused.isConnected) this.#focus(rows[Math.min(before, rows.length - 1)]);
  }

  reveal() {
    const row = this.#branchRows.get(this.selected);
    const pane = this.element.parentElement;
    // scrollIntoView would also scroll Airflow's page.
    if (row.offsetTop + row.offsetHeight > pane.clientHeight) {
      pane.scrollTop = row.offsetTop - pane.clientHeight / 2;
    }
  }

  #rowsOf = (branch) => {
    const { badges, isFiltered, past } = this.#options;
    const row = this.#cached(this.#branchRows, branch, () => branchRow(branch, badges));
    updateBranchRow(row, branch);
    if (!branch.open) return [row];
    const rows = [row, ...(branch.children ?? []).flatMap(this.#rowsOf)];
    const note = noteOf(branch, { filtered: isFiltered(), past });
    if (note) {
      rows.push(this.#cached(this.#noteRows, branch, () => noteRow(branch)));
      updateNoteRow(rows.at(-1), note);
    }
    return rows;
  };

  #cached(rows, branch, make) {
    if (!rows.has(branch)) {
      rows.set(branch, make());
      this.#branches.set(rows.get(branch), branch);
    }
    return rows.get(branch);
  }

  #select(branch) {
    if (branch === this.selected) return;
    const mark = (one, isSelected) => {
      const row = this.#branchRows.get(one);
      row.setAttribute("aria-selected", isSelected);
      row.toggleAttribute("data-start", isSelected);
      row.tabIndex = isSelected ? 0 : -1;
      for (const above of one.ancestors()) {
        this.#branchRows.get(above).classList.toggle("on-path", isSelected);
      }
    };
    if (this.selected) mark(this.selected, false);
    mark((this.selected = branch), true);
    this.#options.onselect(branch);
  }

  #focus(row) {
    if (!row) return;
    row.focus({ preventScroll: true });
    row.scrollIntoView({ block: "nearest" });
    if (!isNote(row)) this.#select(this.#branches.get(row));
  }

  #click({ target }) {
    const row = target.closest("tbody tr");
    if (!row || target.closest("a")) return;
    const branch = this.#branches.get(row);
    this.#focus(row);
    if (isNote(row)) this.#act(row);
    else if (target.closest(".twisty")) this.#options.tree.setOpen(branch, !branch.open);
  }

  #doubleClick({ target }) {
    const row = target.closest("tbody tr");
    if (!row || isNote(row) || target.closest("a, .twisty")) return;
    const branch = this.#branches.get(row);
    this.#options.tree.setOpen(branch, !branch.open);
  }

  async #act(note) {
    if (!note.classList.contains("acts")) return;
    const branch = this.#branches.get(note);
    const firstNew = branch.children?.length ?? 0;
    await this.#options.tree.fetchMore(branch);
    if (document.activeElement === note)
      this.#focus(this.#branchRows.get(branch.children?.[firstNew]));
  }

  #key(event) {
    const row = event.target.closest("tbody tr");
    if (!row || event.altKey || event.ctrlKey || event.metaKey) return;
    const keys = isNote(row) ? this.#noteKeys(row) : this.#branchKeys(row);
    const action = { ...this.#movingKeys(row), ...keys }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  #movingKeys(row) {
    const { rows } = this.#body;
    const by = (step) => () =>
      this.#focus(rows[Math.max(0, Math.min(rows.length - 1, row.sectionRowIndex + step))]);
    return {
      ArrowDown: by(1),
      ArrowUp: by(-1),
      PageDown: by(ROWS_PER_PAGE_KEY),
      PageUp: by(-ROWS_PER_PAGE_KEY),
      End: by(Infinity),
      Home: by(-Infinity),
    };
  }

  #branchKeys(row) {
    const { tree, onenter, onstar } = this.#options;
    const branch = this.#branches.get(row);
    const up = () => this.#focus(this.#branchRows.get(branch.parent ?? branch));
    const job = branch.parent && branch.row.edges.find(({ dag, task }) => dag && task);
    return {
      ArrowRight: () => (branch.open ? this.#focus(row.nextSibling) : tree.setOpen(branch, true)),
      ArrowLeft: () => (branch.open ? tree.setOpen(branch, false) : up()),
      " ": () => tree.setOpen(branch, !branch.open),
      Enter: () => onenter(branch),
      "*": () => onstar(branch),
      t: () => job && go("task", { dag: job.dag, task: job.task }),
    };
  }

  #noteKeys(row) {
    const act = () => this.#act(row);
    const up = () => this.#focus(this.#branchRows.get(this.#branches.get(row)));
    return { Enter: act, " ": act, ArrowLeft: up };
  }
}

function isNote(row) {
  return row.classList.contains("note");
}
