// main.js: gives each section of index.html its view, and starts the feed.

import { charts, stateCard } from "./charts.js";
import { checkpoints } from "./checkpoints.js";
import { show } from "./dom.js";
import { follow } from "./feed.js";
import { jobName } from "./format.js";
import { announcement, footer, header, jobs, notices } from "./frame.js";
import { graph } from "./graph.js";
import { operators } from "./operators.js";
import { diagnoses, totals } from "./overview.js";
import { partitions } from "./partitions.js";
import { changes, store } from "./store.js";

const ofJob = (view) => (job) => job && view(job);

const VIEWS = {
  header,
  jobs,
  notices,
  diagnoses: ofJob(diagnoses),
  totals: ofJob(totals),
  graph: ofJob(graph),
  charts: ofJob(charts),
  partitions: ofJob(partitions),
  checkpoints: ofJob(checkpoints),
  state: ofJob(stateCard),
  operators: ofJob(operators),
  footer,
  announcement,
};

function draw(sections) {
  const job = store.status?.job;
  document.title = job ? `${jobName(job)} · weir` : "weir";
  document.documentElement.dataset.theme = store.theme;
  document.body.classList.toggle("stale", !store.connected && !job?.ended);
  for (const id of sections ?? Object.keys(VIEWS))
    show(document.getElementById(id), VIEWS[id](job));
}

changes.addEventListener("change", (event) => draw(event.detail));
addEventListener("hashchange", follow);
draw();
follow();
