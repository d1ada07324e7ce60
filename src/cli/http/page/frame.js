// frame.js: what surrounds a job's figures: its name and phase, the other jobs, and notices.

import { chartSpan, SPANS } from "./chart.js";
import { h } from "./dom.js";
import { age, clock, jobName, percent, plural } from "./format.js";
import { change, store } from "./store.js";
import { badge, choice, icon, meter, nothing, prose } from "./widgets.js";

const STUCK_MS = 5000;

const PHASE_TONES = {
  starting: "accent",
  running: "good",
  waiting: "caution",
  restarting: "caution",
  finished: "accent",
  stopped: "quiet",
  failed: "bad",
};

const THEMES = [
  { value: "auto", icon: "auto", text: "System theme" },
  { value: "light", icon: "light", text: "Light theme" },
  { value: "dark", icon: "dark", text: "Dark theme" },
];

const isOutOfSight = (job) => !store.connected && !job.ended;
const phaseOf = (job) => (isOutOfSight(job) ? "unreachable" : job.phase);
const toneOf = (job) => PHASE_TONES[phaseOf(job)] ?? "quiet";

function chooseTheme(theme) {
  localStorage.setItem("theme", theme);
  change({ theme });
}

function progress({ progress: share, elapsed_ms, ended }) {
  if (share == null || ended) return false;
  const left = share > 0.01 && `, ${age((elapsed_ms * (1 - share)) / share)} left`;
  return h("span.progress", meter(["accent", share]), percent(share), left);
}

const identity = (job) => [
  h("span.slash", { "aria-hidden": true }, "/"),
  h("h1", { title: job.title }, jobName(job)),
  h("span.badge.phase", { class: toneOf(job) }, phaseOf(job)),
  h(
    "span.remark",
    `${job.ended ? "ran for" : "up"} ${age(job.elapsed_ms)}`,
    job.restarts > 0 && ` · ${plural(job.restarts, "restart")}`,
  ),
  progress(job),
];

export const header = (job) => [
  h("span.brand", h("img", { src: "logo.svg", alt: "", width: 22, height: 22 }), "weir"),
  h("div.identity", job && identity(job)),
  h(
    "div.tools",
    choice("Time span of the charts", SPANS, chartSpan(), (spanMs) => change({ spanMs })),
    choice("Theme", THEMES, store.theme, chooseTheme),
  ),
];

export function jobs(current) {
  const link = (job) =>
    h(
      "a",
      { href: `#${job.id}`, "aria-current": job.id === current.id ? "page" : null },
      h("span.dot", { class: toneOf(job), title: phaseOf(job) }),
      jobName(job),
      h("span.unseen", `, ${phaseOf(job)}`),
      job.diagnosis_count > 0 &&
        badge("caution", [job.diagnosis_count, h("span.unseen", " diagnoses")]),
    );
  const all = store.status?.jobs ?? [];
  return all.length > 1 && all.toSorted((a, b) => a.ended - b.ended).map(link);
}

const notice = (tone, title, ...text) =>
  h(
    "div.notice",
    { class: tone },
    icon(tone === "quiet" ? "note" : "warning"),
    h("div", h("strong", title), h("p", text)),
  );

function absence(job) {
  if (job?.ended) return notice("quiet", "weir has exited", "These are the job’s last figures.");
  const since = store.status && `These figures are from ${clock(store.status.taken_at_ms)}. `;
  return notice("caution", "weir does not answer", since, "The page goes on when it is back.");
}

/** How long a running job has posted no figures, if that is too long; otherwise zero. */
export function stuckMs(job) {
  const ms = store.status.taken_at_ms - job.started_at_ms - job.elapsed_ms;
  return job.phase === "running" && ms >= STUCK_MS ? ms : 0;
}

function stuck(job) {
  const ms = stuckMs(job);
  if (!ms) return false;
  const cause = "The job is inside one call, such as a write to an output that nothing reads.";
  return notice("caution", `No new figures for ${age(ms)}`, cause);
}

export const notices = (job) => [
  job?.error && notice("bad", job.ended ? "The job failed" : "Restarting", prose(job.error)),
  !store.connected && absence(job),
  store.connected && (job ? stuck(job) : store.status && nothing("No job has started yet.")),
];

export const footer = () => [
  h("span", "weir ", store.status?.version),
  ["metrics", "healthz", "readyz"].map((path) => h("a", { href: path }, `/${path}`)),
];

/** Screen readers are told of changes of phase and of diagnoses, and not of every figure. */
export const announcement = (job) =>
  job &&
  `${jobName(job)}: ${phaseOf(job)}, ${plural(job.diagnosis_count, "diagnosis", "diagnoses")}`;
