// widgets.js: the small parts that several views share.

import { h } from "./dom.js";

const ICONS = {
  source: "M2 8h8M7 5l3 3-3 3M10 2.5h3.5v11H10",
  step: "M2.5 3.5h11l-4 5v4l-3 1.5v-5.5z",
  sink: "M6 8h8M11 5l3 3-3 3M6 2.5H2.5v11H6",
  state: "M3 4c0-2.4 10-2.4 10 0S3 6.4 3 4v8c0 2.4 10 2.4 10 0V4M3 8c0 2.4 10 2.4 10 0",
  note: "M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5M8 7.5V11M8 5v.01",
  warning: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.01",
  auto: "M2 3h12v8H2zM5.5 13.5h5",
  light:
    "M8 5.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5M8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1" +
    "M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7",
  dark: "M13.5 9.5a5.75 5.75 0 1 1-7-7 5 5 0 0 0 7 7",
};

export const icon = (name) =>
  h("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": true }, h("path", { d: ICONS[name] }));

/** The tones are the classes of theme.css: good, caution, bad, accent and quiet. */
export const badge = (tone, text) => h("span.badge", { class: tone }, text);

export const heading = (title, remark, ...tools) =>
  h("div.heading", h("h2", title), h("span.remark", remark), h("div.tools", tools));

export const nothing = (...text) => h("p.nothing", text);

/** Buttons of which one is pressed. An option is { value, text }, and may have an icon. */
export function choice(label, options, chosen, choose) {
  const button = ({ value, text, icon: picture }) =>
    h(
      "button",
      {
        "aria-pressed": value === chosen,
        "aria-label": picture && text,
        title: picture && text,
        onclick: () => choose(value),
      },
      picture ? icon(picture) : text,
    );
  return h("div.choice", { role: "group", "aria-label": label }, options.map(button));
}

/** A bar of [tone, share] parts. The figures stand beside it, so it is hidden from readers. */
export function meter(...parts) {
  const part = ([tone, share]) =>
    share > 0 && h("span", { class: tone, style: `width: ${Math.min(share, 1) * 100}%` });
  return h("span.meter", { "aria-hidden": true }, parts.map(part));
}

/** Labelled figures, from [label, value] pairs; those that are false are left out. */
export const facts = (...pairs) =>
  h(
    "dl.facts",
    pairs.filter(Boolean).map(([label, value]) => h("div", h("dt", label), h("dd", value))),
  );

/** A message of weir's, whose `names` are set as code. */
export const prose = (text) =>
  text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? h("code", part) : part));
