// dom.js: views describe elements, and `show` makes the document match.
//
// A string only ever becomes a text node or the value of an attribute, so no name or datum can be
// read as markup. Elements are kept where they can be, and with them focus, scroll and selection.

const SVG_TAGS = new Set(["svg", "path"]);

const shown = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** h("td.number", { title }, "12"). The attributes are optional. Children may be lists, or false. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const hasAttributes = rest[0]?.constructor === Object && !rest[0].tag;
  const attributes = hasAttributes ? { ...rest.shift() } : {};
  attributes.class = shown([classes, attributes.class]).join(" ") || null;
  return { tag, attributes, children: shown(rest) };
}

function setAttribute(element, name, value) {
  if (name.startsWith("on")) element[name] = value;
  else if (name === "style")
    element.style.cssText = value ?? ""; // The policy bars the attribute.
  else if (value == null) element.removeAttribute(name);
  else element.setAttribute(name, value);
}

function create(tag) {
  if (!tag) return document.createTextNode("");
  if (SVG_TAGS.has(tag)) return document.createElementNS("http://www.w3.org/2000/svg", tag);
  return document.createElement(tag);
}

function update(element, { attributes, children }) {
  const before = element.shownAttributes ?? {};
  for (const name in { ...before, ...attributes }) {
    if (before[name] !== attributes[name]) setAttribute(element, name, attributes[name]);
  }
  element.shownAttributes = attributes;
  show(element, children);
}

export function show(parent, ...children) {
  let node = parent.firstChild;
  for (const child of shown(children)) {
    if (!node || node.localName !== child.tag) {
      const made = create(child.tag);
      if (node) node.replaceWith(made);
      else parent.append(made);
      node = made;
    }
    if (child.tag) update(node, child);
    else if (node.data !== String(child)) node.data = child;
    node = node.nextSibling;
  }
  while (node) {
    const next = node.nextSibling;
    node.remove();
    node = next;
  }
}
