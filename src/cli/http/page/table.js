// table.js: a card with a table that can be sorted and filtered, and starts with its first rows.

import { h } from "./dom.js";
import { whole } from "./format.js";
import { change, store } from "./store.js";
import { heading, nothing } from "./widgets.js";

const FIRST_ROWS = 12;
export const byText = new Intl.Collator("en", { numeric: true }).compare;

function compare(a, b) {
  if (typeof a === "string" && typeof b === "string") return byText(a, b);
  const rank = (value) => (value === "end" ? Infinity : (value ?? -Infinity));
  return rank(a) - rank(b) || 0;
}

function arrange({ columns, rows, urgency }, { filter = "", sort, descending }) {
  const sought = filter.toLowerCase();
  const texts = columns.filter((column) => !column.isNumber);
  const kept = rows.filter((row) =>
    texts.some(({ value }) => value(row).toLowerCase().includes(sought)),
  );
  const sorter = columns.find((column) => column.label === sort);
  if (sorter)
    return kept.sort((a, b) => compare(sorter.value(a), sorter.value(b)) * (descending ? -1 : 1));
  return rows.length > FIRST_ROWS ? kept.sort((a, b) => urgency(b) - urgency(a)) : kept;
}

function columnHead({ label, isNumber = false }, view, set) {
  const sorts = view.sort === label;
  const order = view.descending ? "descending" : "ascending";
  const onclick = () => set({ sort: label, descending: sorts ? !view.descending : isNumber });
  return h(
    "th",
    { scope: "col", class: isNumber && "number", "aria-sort": sorts ? order : null },
    h("button", { onclick }, label),
  );
}

function line(columns, row) {
  const cell = ({ value, show = (shown) => shown, isNumber }) =>
    h("td", { class: isNumber && "number" }, show(value(row), row));
  return h("tr", columns.map(cell));
}

/**
 * `spec` is { title, remark, columns: [{ label, value, show, isNumber }], rows, urgency }.
 * In a long table that the reader has not sorted, the most urgent rows come first.
 */
export function table(spec) {
  const { title, columns } = spec;
  const view = store.tables[title] ?? {};
  const set = (values) => change({ tables: { ...store.tables, [title]: { ...view, ...values } } });
  const rows = arrange(spec, view);
  const search = h("input", {
    type: "search",
    placeholder: "Filter",
    "aria-label": `Filter ${title.toLowerCase()}`,
    value: view.filter,
    oninput: (event) => set({ filter: event.target.value }),
  });
  return [
    heading(title, spec.remark, (spec.rows.length > FIRST_ROWS || view.filter) && search),
    h(
      "div.scroller",
      h(
        "table",
        { "aria-label": title },
        h(
          "thead",
          h(
            "tr",
            columns.map((column) => columnHead(column, view, set)),
          ),
        ),
        h(
          "tbody",
          (view.all ? rows : rows.slice(0, FIRST_ROWS)).map((row) => line(columns, row)),
        ),
      ),
    ),
    !rows.length && nothing("Nothing matches the filter."),
    rows.length > FIRST_ROWS &&
      h(
        "button.more",
        { "aria-expanded": Boolean(view.all), onclick: () => set({ all: !view.all }) },
        view.all ? "Show fewer" : `Show all ${whole(rows.length)}`,
      ),
  ];
}

export const numberColumn = (label, member, show) => ({
  label,
  show,
  isNumber: true,
  value: (row) => row[member],
});
