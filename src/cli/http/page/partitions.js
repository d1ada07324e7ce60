// partitions.js: how far each partition or file has been read, and which holds the watermark.

import { h } from "./dom.js";
import { age, bytes, duration, plural, watermark, whole } from "./format.js";
import { sum } from "./overview.js";
import { byText, numberColumn, table } from "./table.js";
import { badge, meter } from "./widgets.js";

const SILENT_MS = 5000;
const TRAILING_MS = 5000; // Some partition is always the slowest; this far behind, it matters.

const STATES = [
  { text: "finished", tone: "quiet", holds: (split) => split.finished },
  {
    text: "holds the watermark",
    tone: "caution",
    holds: (split) => split.holds_watermark && split.trails,
  },
  { text: "holds the watermark", tone: "accent", holds: (split) => split.holds_watermark },
  { text: "idle", tone: "quiet", holds: (split) => split.idle },
  { text: "paused", tone: "accent", holds: (split) => split.paused },
  { text: "silent", tone: "quiet", holds: (split) => split.silent_ms >= SILENT_MS },
  { text: "reading", tone: "good", holds: () => true },
];

const stateOf = (split) => STATES.find(({ holds }) => holds(split));
const inUnit = (amount, { unit }) => (unit === "bytes" ? bytes(amount) : whole(amount));

function rowsOf({ table, splits }) {
  const foremost = Math.max(...splits.map((split) => split.watermark).filter(Number.isFinite));
  const trails = (split) => foremost - (split.watermark ?? -Infinity) >= TRAILING_MS;
  return splits
    .map((split) => ({ ...split, table, trails: trails(split) }))
    .sort((a, b) => byText(a.name, b.name));
}

export function partitions({ sources }) {
  const rows = sources.flatMap(rowsOf);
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
    urgency: (split) => (split.finished ? 0 : split.holds_watermark ? 2 : 1),
    columns: [
      {
        label: "Table",
        value: (split) => split.table,
        show: (name) => h("b.clipped", { title: name }, name),
      },
      {
        label: "Partition",
        value: (split) => split.name,
        show: (name) => h("span.clipped", { title: name }, name),
      },
      {
        label: "Status",
        value: (split) => stateOf(split).text,
        show: (text, split) => badge(stateOf(split).tone, text),
      },
      numberColumn("Position", "position", inUnit),
      numberColumn("Lag", "lag", lag),
      numberColumn("Rows", "rows", whole),
      numberColumn("Delay, p99", "p99_ms", duration),
      numberColumn("Silent for", "silent_ms", age),
      numberColumn("Watermark, UTC", "watermark", watermark),
    ],
  });
}
