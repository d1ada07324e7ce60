// graph.js: the job's operators and the rows that flow between them.

import { h } from "./dom.js";
import { bytes, percent, plural, rate, watermark, whole } from "./format.js";
import { stuckMs } from "./frame.js";
import { layOut } from "./layout.js";
import { iconOf, load, PRESSED, subjectOf } from "./operators.js";
import { change, store } from "./store.js";
import { badge, facts, heading } from "./widgets.js";

// In columns and rows. figures.css gives those their sizes.
const NODE_WIDTH = 0.84;
const NODE_HEIGHT = 0.86;
const BEND = 0.25;
const MOST_FULL_ROWS = 4; // In a taller graph an operator takes one line.

/** Whether each operator is held up by a sink, itself or one that it feeds. */
function backPressure(operators) {
  const pressed = operators.map(({ blocked }) => blocked >= PRESSED);
  for (let index = operators.length - 1; index >= 0; index--)
    if (pressed[index]) for (const input of operators[index].inputs) pressed[input] = true;
  return pressed;
}

function edgePath(path) {
  const level = (place) => place.row + NODE_HEIGHT / 2;
  const hop = (to, index) => {
    const from = path[index];
    const [start, middle] = [from.column + NODE_WIDTH, from.column + (NODE_WIDTH + 1) / 2];
    const [y1, y2] = [level(from), level(to)];
    const bend = Math.sign(y2 - y1) * Math.min(Math.abs(y2 - y1) / 2, BEND);
    return (
      `H${start}Q${middle} ${y1} ${middle} ${y1 + bend}` +
      `V${y2 - bend}Q${middle} ${y2} ${to.column} ${y2}`
    );
  };
  return `M${path[0].column + NODE_WIDTH} ${level(path[0])}${path.slice(1).map(hop).join("")}`;
}

function node(operator, index, place, extent, inflow) {
  const { columns, rows } = extent;
  const isOpen = store.operator === index;
  const isPressed = operator.blocked >= PRESSED;
  const share = (part, all) => `${(part / all) * 100}%`;
  const style = `left: ${share(place.column, columns)}; width: ${share(NODE_WIDTH, columns)};
                 top: ${share(place.row, rows)}; height: ${share(NODE_HEIGHT, rows)}`;
  return h(
    "button.node",
    {
      class: [operator.role, isPressed && "pressed", inflow && ["fed", inflow]],
      style,
      title: `${operator.title} ${operator.description}`,
      "aria-expanded": isOpen,
      onclick: () => change({ operator: isOpen ? null : index }),
    },
    h("span.name", iconOf(operator), h("b", (extent.isDense && operator.table) || operator.title)),
    h("span.subject", subjectOf(operator)),
    h(
      "span.rates",
      h("b", rate(operator.out_per_s)),
      h(
        "span",
        isPressed ? `${percent(operator.blocked)} blocked` : `${percent(operator.busy)} busy`,
      ),
    ),
    load(operator),
  );
}

function details(operator, source) {
  return h(
    "div.details",
    h("p", h("b", operator.title), " ", h("code", operator.description)),
    facts(
      source ? ["Records", whole(source.records)] : ["Rows in", whole(operator.rows_in)],
      ["Rows out", whole(operator.rows_out)],
      ["Busy", percent(operator.busy)],
      operator.role === "sink" && ["Blocked", percent(operator.blocked)],
      source && ["Skipped", whole(source.skipped)],
      source && ["Dead letters", whole(source.dead_letters)],
      source && ["Tombstones", whole(source.tombstones)],
      source && ["Values made NULL", whole(source.nulled)],
      operator.role === "step" && ["Late rows", whole(operator.late_rows)],
      operator.has_state && ["State", bytes(operator.state_bytes)],
      operator.has_state && ["Entries", whole(operator.state_entries)],
      ["Watermark", watermark(operator.watermark)],
    ),
  );
}

function verdict(job, pressed) {
  if (pressed.includes(true)) return badge("caution", "back-pressure");
  return job.phase === "running" && !stuckMs(job) && badge("quiet", "no back-pressure");
}

export function graph(job) {
  const { operators, sources } = job;
  if (!operators.length) return false;
  const layout = layOut(operators);
  const pressed = backPressure(operators);
  const tone = (to, perSecond) => (pressed[to] ? "caution" : perSecond > 0 ? "accent" : "quiet");
  const edge = ({ from, to, path }) =>
    h("path", { class: tone(to, operators[from].out_per_s), d: edgePath(path) });
  const inflow = (index) =>
    operators[index].role !== "source" && tone(index, operators[index].in_per_s);
  const extent = {
    columns: layout.columns - 1 + NODE_WIDTH,
    rows: layout.rows - 1 + NODE_HEIGHT,
    isDense: layout.rows > MOST_FULL_ROWS,
  };
  const viewBox = `0 0 ${extent.columns} ${extent.rows}`;
  const open = operators[store.operator];
  return [
    heading("Job graph", plural(operators.length, "operator"), verdict(job, pressed)),
    h(
      "div.canvas",
      h(
        "div.drawing",
        {
          class: extent.isDense && "dense",
          style: `--columns: ${extent.columns}; --rows: ${extent.rows}`,
        },
        h(
          "svg",
          { viewBox, preserveAspectRatio: "none", "aria-hidden": true },
          layout.edges.map(edge),
        ),
        operators.map((operator, index) =>
          node(operator, index, layout.nodes[index], extent, inflow(index)),
        ),
      ),
    ),
    open &&
      details(
        open,
        sources.find((source) => source.operator_index === store.operator),
      ),
  ];
}
