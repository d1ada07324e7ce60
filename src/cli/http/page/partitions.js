// partitions.js: how far each partition or file has been read, and which holds the watermark.

import { h } from "./dom.js";
import { age, bytes, duration, plural, watermark, whole } from "./format.js";
import { sum } from "./overview.js";
import { numberColumn, table } from "./table.js";
import { badge, meter } from "./widgets.js";

const SILENT_MS = 5000;

const STATES = [
  { text: "finished", tone: "quiet", holds: (split) => split.finished },
  { text: "holds the watermark", tone: "caution", holds: (split) => split.holds_watermark },
  { text: "idle", tone: "quiet", holds: (split) => split.idle },
  { text: "paused", tone: "accent", holds: (split) => split.paused },
  { text: "silent", tone: "quiet", holds: (split) => split.silent_ms >= SILENT_MS },
  { text: "reading", tone: "good", holds: () => true },
];

const stateOf = (split) => STATES.find(({ holds }) => holds(split));
const inUnit = (amount, { unit }) => (unit === "bytes" ? bytes(amount) : whole(amount));

export function partitions({ sources }) {
  const rows = sources.flatMap(({ table, splits }) => splits.map((split) => ({ ...split, table })));
  if (!rows.length) return false;
  const mostLag = rows.reduce((most, { lag }) => Math.max(most, lag), 1);
  const lag = (amount, split) => [inUnit(amount, split), meter(["violet", amount / mostLag])];
  const leftOut = sum(sources, "splits_left_out");
  return table({
    title: "Partitions",
    remark: [
      `${whole(rows.length)} in ${plural(sources.length, "source")}`,
      leftOut > 0 && `, and ${whole(leftOut)} that are not listed`,
    ],
    rows,
    isUrgent: (split) => split.holds_watermark,
    columns: [
      { label: "Table", value: (split) => split.table, show: (name) => h("b.clipped", { title: name }, name) },
      { label: "Partition", value: (split) => split.name, show: (name) => h("span.clipped", { title: name }, name) },
      { label: "Status", value: (split) => stateOf(split).text, show: (text, split) => badge(stateOf(split).tone, text) },
      numberColumn("Position", "position", inUnit),
      numberColumn("Lag", "lag", lag),
      numberColumn("Rows", "rows", whole),
      numberColumn("Delay, p99", "p99_ms", duration),
      numberColumn("Silent for", "silent_ms", age),
      numberColumn("Watermark, UTC", "watermark", watermark),
    ],
  });
}
