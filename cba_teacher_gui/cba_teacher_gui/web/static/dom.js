// Building the page. Text only ever goes in as text.

export const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  setAttributes(node, attributes);
  node.append(...children);
  return node;
}

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export function setAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (node.getAttribute(name) !== String(value)) node.setAttribute(name, value);
  }
}

// An unchanged text is left alone, so that screen readers do not repeat it.
export function setText(node, text) {
  if (node.textContent !== String(text)) node.textContent = text;
}

// Lets a choice such as drive(speed=0.2) take more lines without splitting a word.
export const breakable = (text) => html("span", {}, ...text.split(/(?<=[(=_])/).flatMap((part) => [part, html("wbr")]));

export const show = (node, shown) => node.toggleAttribute("hidden", !shown);

// A control that the user is working keeps what they gave it.
export function setValue(control, value) {
  if (document.activeElement !== control) control.value = value;
}

// Keeps one child per item. Children live on between updates, and with them focus and half-done clicks.
export function syncList(parent, items, keyOf, create, update = () => {}) {
  const wanted = new Map(items.map((item, index) => [keyOf(item, index), item]));
  const existing = new Map();
  for (const child of [...parent.children]) {
    if (wanted.has(child.listKey)) existing.set(child.listKey, child);
    else child.remove();
  }
  let next = parent.firstElementChild;
  [...wanted].forEach(([key, item], index) => {
    const child = existing.get(key) ?? Object.assign(create(item), { listKey: key });
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
    update(child, item, index);
  });
}

export function setOptions(select, options) {
  syncList(select, options, ([value]) => value, ([value, text]) => html("option", { value }, text));
}

export const percent = (share) => `${Math.round(share * 100)}%`;
export const clock = (time) => `${Math.floor(time / 60)}:${String(Math.floor(time % 60)).padStart(2, "0")}`;
export const duration = (time) => (time < 100 ? `${Math.floor(time)} s` : `${Math.floor(time / 60)} min`);
