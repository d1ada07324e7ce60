// overview.js: the top of the page: what is the matter, if anything, and the main figures.

import { h } from "./dom.js";
import { age, bytes, clock, compact, duration, plural, watermark, whole } from "./format.js";
import { change, store } from "./store.js";
import { icon, prose } from "./widgets.js";

const FIRST_DIAGNOSES = 3;

const TITLES = {
  "no-input": "No input",
  "watermark-held": "The watermark is held back",
  "window-open": "A window is waiting",
  "nothing-passes": "Nothing passes a filter",
  "no-match": "Nothing matches",
  "state-growth": "State keeps growing",
  "server-away": "A server does not answer",
  "late-rows": "Late rows",
  "bad-records": "Unreadable records",
  tombstones: "Tombstones",
  "late-cause": "Why rows are late",
  "time-unit": "A time in the wrong unit",
  "column-misspelt": "A column may be misspelt",
  "column-absent": "A column is absent",
  other: "Warning",
};

const diagnosis = ({ kind, level, text, since_at_ms }) =>
  h(
    "div.notice",
    { class: level === "warning" ? "caution" : "accent" },
    icon(level),
    h(
      "div",
      h("strong", TITLES[kind] ?? kind),
      h("span.remark", `since ${clock(since_at_ms)}`),
      h("p", prose(text)),
    ),
  );

export function diagnoses(job) {
  const isWarning = ({ level }) => level === "warning";
  const all = job.diagnoses.toSorted((a, b) => isWarning(b) - isWarning(a));
  const open = store.allDiagnoses;
  return [
    all.length > FIRST_DIAGNOSES &&
      h(
        "button.more",
        { "aria-expanded": open, onclick: () => change({ allDiagnoses: !open }) },
        open ? "Show fewer diagnoses" : `Show all ${all.length} diagnoses`,
      ),
    (open ? all : all.slice(0, FIRST_DIAGNOSES)).map(diagnosis),
  ];
}

export const sum = (items, member) => items.reduce((total, item) => total + item[member], 0);

function total(label, figure, unit, remark) {
  const [value, ownUnit] = figure.split(" ");
  return h(
    "div",
    h("dt", label),
    h("dd.figure", value, " ", h("small", ownUnit ?? unit)),
    h("dd.remark", remark),
  );
}

function flow(label, job, role) {
  const ends = job.operators.filter((operator) => operator.role === role);
  const rows = `${plural(sum(ends, "rows_out"), "row")} in all`;
  return total(label, compact(sum(ends, "out_per_s")), job.ended ? "rows/s, mean" : "rows/s", rows);
}

function lag(job, { lag_records, lag_bytes }) {
  const splits = job.sources.flatMap((source) => source.splits);
  const behind = `${whole(splits.filter((split) => split.lag > 0).length)} of ${whole(splits.length)}`;
  if (lag_records != null)
    return total("Lag", compact(lag_records), "records", `${behind} partitions behind`);
  return total("Lag", bytes(lag_bytes), "", lag_bytes == null ? "not known" : "of files to read");
}

function delay({ processing_p99_ms: processing, delivery_p99_ms: delivery }) {
  const remark =
    processing == null ? "no recent Kafka record" : `${duration(delivery)} to delivery`;
  return total("Delay, p99", duration(processing), "", remark);
}

function eventTime(job) {
  const all = job.operators.filter(({ role }) => role === "sink").map((sink) => sink.watermark);
  const marks = all.filter(Number.isFinite);
  if (!marks.length)
    return total("Watermark", "–", "", all.includes("end") ? "end of input" : "none");
  const least = Math.min(...marks);
  const behind = store.status.taken_at_ms - least;
  const [, time] = watermark(least).match(/ (\d\d:\d\d:\d\d)/) ?? [null, "–"];
  const remark = `${age(Math.abs(behind))} ${behind < 0 ? "ahead of" : "behind"} the clock`;
  return total("Watermark", time, "UTC", remark);
}

function dropped(job) {
  const late = sum(job.operators, "late_rows");
  const unreadable = sum(job.sources, "skipped") + sum(job.sources, "dead_letters");
  const remark = `${compact(late)} late · ${compact(unreadable)} unreadable`;
  return total("Dropped", compact(late + unreadable), "rows", remark);
}

export function totals(job) {
  const latest = store.points.at(-1) ?? {};
  return h(
    "dl.card",
    flow("Read", job, "source"),
    flow("Written", job, "sink"),
    lag(job, latest),
    delay(latest),
    eventTime(job),
    dropped(job),
  );
}
