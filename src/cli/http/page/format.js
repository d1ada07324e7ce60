// format.js: figures as people read them. One that is not known is null, and shows as a dash.

const DASH = "–";
const known = (format) => (value) => (value == null ? DASH : format(value));
const numberFormat = (options) => new Intl.NumberFormat("en-US", options).format;
const threeDigits = numberFormat({ maximumSignificantDigits: 3 });
const abbreviated = numberFormat({ notation: "compact", maximumSignificantDigits: 3 });
const twoDigits = (number) => String(Math.floor(number)).padStart(2, "0");

export const whole = known(numberFormat({ maximumFractionDigits: 0 }));
export const compact = known((value) => abbreviated(Math.round(value * 10) / 10));
export const rate = known((value) => `${compact(value)}/s`);
export const plural = (count, noun, nouns = `${noun}s`) =>
  `${whole(count)} ${count === 1 ? noun : nouns}`;

export function percent(share) {
  return share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`;
}

export const bytes = known((size) => {
  const units = ["B", "KB", "MB", "GB", "TB", "PB"];
  while (size >= 1000 && units.length > 1) {
    size /= 1024;
    units.shift();
  }
  return `${threeDigits(size)} ${units[0]}`;
});

const TIME_UNITS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
  ["s", 1000],
];

/** "1.25 s" */
export const duration = known((ms) => {
  const [unit, size] = TIME_UNITS.find(([, least]) => ms >= least) ?? ["ms", 1];
  return `${threeDigits(ms / size)} ${unit}`;
});

/** "3 min 20 s" */
export function age(ms) {
  const place = TIME_UNITS.findIndex(([, least]) => ms >= least);
  if (place < 0) return "0 s";
  const [[unit, size], next] = TIME_UNITS.slice(place);
  const rest = next ? Math.floor((ms % size) / next[1]) : 0;
  return `${Math.floor(ms / size)} ${unit}${rest ? ` ${rest} ${next[0]}` : ""}`;
}

/** The time of day where the reader is. */
export function clock(ms) {
  const time = new Date(ms);
  return [time.getHours(), time.getMinutes(), time.getSeconds()].map(twoDigits).join(":");
}

/** An event time, in UTC. One in the wrong unit may lie beyond any calendar. */
export const watermark = known((ms) => {
  if (ms === "end") return "end of input";
  const time = new Date(ms);
  return isNaN(time) ? `${ms} ms` : time.toISOString().replace("T", " ").slice(0, -1);
});

/** "job.sql:12", without the script's folder. */
export const jobName = ({ title }) => title.replace(/^.*\/(?=[^/]+:\d+)/, "");
