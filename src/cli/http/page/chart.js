// chart.js: a line chart of the job's history, which is read out by pointer or by arrow keys.
//
// Everything is placed in percentages, so a chart fits any width without being measured.

import { h } from "./dom.js";
import { clock } from "./format.js";
import { change, store } from "./store.js";
import { nothing } from "./widgets.js";

const MINUTE_MS = 60_000;

export const SPANS = [
  { value: MINUTE_MS, text: "1 min", tickMs: 20_000 },
  { value: 5 * MINUTE_MS, text: "5 min", tickMs: MINUTE_MS },
  { value: 15 * MINUTE_MS, text: "15 min", tickMs: 3 * MINUTE_MS },
];

const SECTIONS_WITH_CHARTS = ["charts", "state"];
const KEY_STEPS = { ArrowLeft: -1, ArrowRight: 1, PageDown: -10, PageUp: 10, Home: -1e9, End: 1e9 };

export function chartSpan() {
  const history = store.points.length ? store.points.at(-1).at_ms - store.points[0].at_ms : 0;
  return store.spanMs ?? SPANS[history > 2 * SPANS[0].value ? 1 : 0].value;
}

/** Round values from zero to at least `most`. They are round in the largest unit that fits. */
function valueTicks(most, units = [1]) {
  const unit = units.findLast((size) => size <= most) ?? 1;
  const least = most / 4 / unit;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = unit * power * [1, 2, 5, 10].find((factor) => factor * power >= least);
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, i) => i * step);
}

function timeTicks(startMs, spanMs) {
  const { tickMs } = SPANS.find((span) => span.value === spanMs);
  const first = Math.ceil(startMs / tickMs) * tickMs;
  const label = (atMs) => (tickMs < MINUTE_MS ? clock(atMs) : clock(atMs).slice(0, -3));
  const times = Array.from({ length: spanMs / tickMs }, (_, i) => first + i * tickMs);
  return times.map((atMs) => [atMs, label(atMs)]);
}

/** The stretches in which a figure is known. */
function stretches(points, key) {
  const all = [[]];
  for (const point of points) {
    if (point[key] == null) all.push([]);
    else all.at(-1).push(point);
  }
  return all.filter((stretch) => stretch.length);
}

function curve({ key, tone }, points, x, y) {
  let [line, area] = ["", ""];
  for (const stretch of stretches(points, key)) {
    const path = stretch.map((p) => `${x(p.at_ms).toFixed(2)} ${y(p[key]).toFixed(2)}`).join("L");
    line += `M${path}h0`;
    area += `M${path}V100H${x(stretch[0].at_ms).toFixed(2)}z`;
  }
  const layer = (kind, d) =>
    h(
      "svg",
      { class: [kind, tone], viewBox: "0 0 100 100", preserveAspectRatio: "none" },
      h("path", { d }),
    );
  return [layer("area", area), layer("line", line)];
}

const nearest = (points, atMs) =>
  points.reduce((best, p) => (Math.abs(p.at_ms - atMs) < Math.abs(best.at_ms - atMs) ? p : best));

const readings = ({ series, format }, point) =>
  series.map(({ key, label, tone }) =>
    h("span.reading", h("span.dot", { class: tone }), label, h("b", format(point[key]))),
  );

function cursor(spec, point, x, y) {
  const left = x(point.at_ms);
  const mark = ({ key, tone }) =>
    point[key] != null && h("span.dot", { class: tone, style: `top: ${y(point[key])}%` });
  return h(
    "div.cursor",
    { style: `left: ${left}%` },
    spec.series.map(mark),
    store.cursor.chart === spec.name &&
      h(
        "div.readout",
        { class: left > 50 && "leftward" },
        h("span.remark", clock(point.at_ms)),
        readings(spec, point),
      ),
  );
}

/** A chart is a slider over time, which is how screen readers get at its values. */
function controls({ name, series, format }, points, current, timeAt) {
  const index = points.indexOf(current);
  const point = (to) => change({ cursor: to && { chart: name, atMs: to } }, SECTIONS_WITH_CHARTS);
  const values = series.map(({ key, label }) => `${label} ${format(current[key])}`);
  return {
    tabindex: 0,
    role: "slider",
    "aria-label": `${name} over time`,
    "aria-valuemin": 0,
    "aria-valuemax": points.length - 1,
    "aria-valuenow": index,
    "aria-valuetext": `${clock(current.at_ms)}: ${values.join(", ")}`,
    onpointermove: (event) => {
      const box = event.currentTarget.getBoundingClientRect();
      point(timeAt((event.clientX - box.left) / box.width));
    },
    onpointerleave: () => point(null),
    onfocus: () => point(current.at_ms),
    onblur: () => point(null),
    onkeydown: (event) => {
      if (!(event.key in KEY_STEPS)) return;
      event.preventDefault();
      point(points[Math.min(Math.max(index + KEY_STEPS[event.key], 0), points.length - 1)].at_ms);
    },
  };
}

/** `spec` is { name, series: [{ key, label, tone }], format, units, absent }. */
export function chart(spec) {
  const spanMs = chartSpan();
  const startMs = store.points.at(-1)?.at_ms - spanMs;
  const points = store.points.filter((point) => point.at_ms >= startMs);
  const values = spec.series.flatMap(({ key }) => points.map((point) => point[key]));
  if (values.every((value) => value == null)) return nothing(spec.absent);

  const ticks = valueTicks(Math.max(4, ...values), spec.units);
  const x = (atMs) => ((atMs - startMs) / spanMs) * 100;
  const y = (value) => 100 - (value / ticks.at(-1)) * 100;
  const current = store.cursor ? nearest(points, store.cursor.atMs) : points.at(-1);
  const rule = (value) =>
    h("div.rule", { style: `top: ${y(value)}%` }, h("span", value ? spec.format(value) : 0));
  const time = ([atMs, label]) =>
    x(atMs) < 94 && h("span.time", { style: `left: ${x(atMs)}%` }, label);
  return [
    h("div.legend", readings(spec, current)),
    h(
      "div.plot",
      controls(spec, points, current, (share) => startMs + share * spanMs),
      ticks.map(rule),
      spec.series.map((series) => curve(series, points, x, y)),
      timeTicks(startMs, spanMs).map(time),
      store.cursor && cursor(spec, current, x, y),
    ),
  ];
}
