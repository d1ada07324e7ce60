// charts.js: which figures are charted.

import { chart } from "./chart.js";
import { h } from "./dom.js";
import { bytes, compact, duration, plural, rate } from "./format.js";
import { sum } from "./overview.js";
import { change, store } from "./store.js";
import { choice, heading, nothing } from "./widgets.js";

const IN_BYTES = { format: bytes, units: [1, 2 ** 10, 2 ** 20, 2 ** 30, 2 ** 40] };
const IN_MS = { format: duration, units: [1, 1000, 60_000, 3_600_000, 86_400_000] };

const THROUGHPUT = {
  text: "rows",
  format: rate,
  series: [
    { key: "read_per_s", label: "Read", tone: "accent" },
    { key: "written_per_s", label: "Written", tone: "teal" },
  ],
};

const lag = (text, key, scale) => ({
  text,
  ...scale,
  series: [{ key, label: "Waiting to be read", tone: "violet" }],
  absent: "These sources do not tell their lag.",
});
const LAGS = [
  lag("records", "lag_records", { format: compact }),
  lag("bytes", "lag_bytes", IN_BYTES),
];

const DELAYS = ["processing", "delivery"].map((text) => ({
  text,
  ...IN_MS,
  series: [
    { key: `${text}_p50_ms`, label: "p50", tone: "accent" },
    { key: `${text}_p99_ms`, label: "p99", tone: "rose" },
  ],
  absent: "Delay runs from a record’s Kafka timestamp, and no such record has come in this time.",
}));

/** Offers a choice among the modes that have figures. */
function card(name, modes) {
  const known = modes.filter(({ series }) => store.points.some((p) => p[series[0].key] != null));
  const mode = known.find(({ text }) => text === store.chartModes[name]) ?? known[0] ?? modes[0];
  const options = known.map(({ text }) => ({ value: text, text }));
  const choose = (text) => change({ chartModes: { ...store.chartModes, [name]: text } });
  return h(
    "section.card",
    { "aria-label": name },
    heading(
      name,
      known.length === 1 && mode.text,
      known.length > 1 && choice(`Kind of ${name.toLowerCase()}`, options, mode.text, choose),
    ),
    chart({ name, ...mode }),
  );
}

export const charts = () => [
  card("Throughput", [THROUGHPUT]),
  card("Lag", LAGS),
  card("Delay", DELAYS),
];

export function stateCard(job) {
  const keepers = job.operators.filter((operator) => operator.has_state);
  if (!keepers.length) return [heading("State"), nothing("This job keeps no state.")];
  const entries = plural(sum(keepers, "state_entries"), "entry", "entries");
  const series = [{ key: "state_bytes", label: "Size", tone: "teal" }];
  return [
    heading("State", `${entries} in ${plural(keepers.length, "operator")}`),
    chart({ name: "State", ...IN_BYTES, series }),
  ];
}
