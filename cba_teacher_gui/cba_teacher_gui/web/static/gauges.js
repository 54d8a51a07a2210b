// The stage for a task with no scene: one gauge per feature, marked with the most similar demonstrations.
import { html, setText, syncList } from "./dom.js";

const extremes = new Map(); // for features with no stated range: the range seen so far

function position(feature, value) {
  const [low, high] = extremes.get(feature.name) ?? [Math.min(0, value), value];
  extremes.set(feature.name, [Math.min(low, value), Math.max(high, value)]);
  const [from, to] = [feature.low ?? Math.min(low, value), feature.high ?? Math.max(high, value)];
  return `${100 * Math.max(0, Math.min(1, to > from ? (value - from) / (to - from) : 0))}%`;
}

export function drawGauges(root, { rows, columns }) {
  syncList(root, rows, (row) => row.name,
    (row) => html("div", { class: "gauge" }, html("span", {}, row.name), html("b"),
      html("div", { class: "track" }, html("div", { class: "level" }), html("div"))),
    (node, row) => {
      const [, text, track] = node.children;
      const [value, ...similar] = row.values;
      setText(text, row.texts[0]);
      track.hidden = value === null;
      if (value === null) return;
      track.firstChild.style.width = position(row, value);
      syncList(track.lastChild, similar, (_, rank) => rank, () => html("i"), (mark, other, rank) => {
        mark.hidden = other === null;
        mark.style.left = position(row, other ?? value);
        mark.title = `${columns[rank + 1]}: ${row.texts[rank + 1]}`;
      });
    });
}
