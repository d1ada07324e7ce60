// operators.js: every operator's figures, as a table.

import { h } from "./dom.js";
import { bytes, percent, rate, whole } from "./format.js";
import { numberColumn, table } from "./table.js";
import { icon, meter } from "./widgets.js";

export const PRESSED = 0.1; // The share of time from which a blocked sink counts as back-pressure.

export const subjectOf = ({ table, description }) => table || description;
export const iconOf = ({ role, has_state }) => icon(role === "step" && has_state ? "state" : role);
export const load = ({ busy, blocked }) => meter(["accent", busy], ["caution", blocked]);

const name = (title, operator) => h("span.name", iconOf(operator), h("b", title));
const subject = (text) => h("span.clipped.remark", { title: text }, text);

export function operators(job) {
  if (!job.operators.length) return false;
  return table({
    title: "Operators",
    remark: job.ended ? "rates over the whole run" : "rates over the last 3 s",
    rows: job.operators,
    urgency: ({ busy, blocked }) => Number(busy + blocked >= PRESSED),
    columns: [
      { label: "Operator", value: ({ title }) => title, show: name },
      { label: "Of", value: subjectOf, show: subject },
      numberColumn("Rows in", "rows_in", (rows, { role }) =>
        whole(role === "source" ? null : rows),
      ),
      numberColumn("Rows out", "rows_out", whole),
      numberColumn("Rate", "out_per_s", rate),
      numberColumn("Busy", "busy", (share, operator) => [percent(share), load(operator)]),
      numberColumn("Blocked", "blocked", (share, { role }) =>
        role === "sink" ? percent(share) : "–",
      ),
      numberColumn("Late", "late_rows", whole),
      numberColumn("State", "state_bytes", (size, { has_state }) => bytes(has_state ? size : null)),
    ],
  });
}
