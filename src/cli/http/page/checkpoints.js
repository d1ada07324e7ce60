// checkpoints.js: the last checkpoint, and a bar for the duration of each recent one.

import { h } from "./dom.js";
import { age, bytes, clock, duration, whole } from "./format.js";
import { store } from "./store.js";
import { badge, facts, heading, nothing } from "./widgets.js";

function bar(checkpoint, longestUs) {
  const { number, failed, began_at_ms, duration_us, pause_us, written_bytes } = checkpoint;
  const outcome = failed ? "failed" : `wrote ${bytes(written_bytes)}`;
  const label =
    `Checkpoint ${number} at ${clock(began_at_ms)}: ${duration(duration_us / 1000)}, ` +
    `paused ${duration(pause_us / 1000)}, ${outcome}`;
  const style = `height: ${(duration_us / longestUs) * 100}%`;
  return h(
    "li",
    { title: label, "aria-label": label },
    h(
      "span",
      { class: failed ? "bad" : "accent", style },
      h("span", { style: `height: ${(pause_us / Math.max(duration_us, 1)) * 100}%` }),
    ),
  );
}

export function checkpoints({ checkpoints: { enabled, interval_ms, completed, failed, history } }) {
  if (!enabled) {
    const setting = h("code", "execution.checkpointing.interval");
    return [heading("Checkpoints"), nothing("This job takes none. ", setting, " turns them on.")];
  }
  const head = heading(
    "Checkpoints",
    `${whole(completed)} completed, one every ${duration(interval_ms)}`,
    failed > 0 && badge("bad", `${whole(failed)} failed`),
  );
  if (!history.length) return [head, nothing("The first is yet to come.")];
  const last = history.findLast((checkpoint) => !checkpoint.failed);
  const longestUs = Math.max(1, ...history.map((checkpoint) => checkpoint.duration_us));
  return [
    head,
    last &&
      facts(
        ["Last", `${age(store.status.taken_at_ms - last.began_at_ms)} ago`],
        ["Took", duration(last.duration_us / 1000)],
        ["Paused rows", duration(last.pause_us / 1000)],
        ["Size", bytes(last.state_bytes)],
        ["Written", bytes(last.written_bytes)],
      ),
    h(
      "ol.bars",
      history.map((checkpoint) => bar(checkpoint, longestUs)),
    ),
    h(
      "div.legend",
      h("span.reading", h("span.dot.accent"), "Rows paused"),
      h("span.reading", h("span.dot.accent.pale"), "Rows flowing"),
      h("span.reading", "Longest", h("b", duration(longestUs / 1000))),
    ),
  ];
}
