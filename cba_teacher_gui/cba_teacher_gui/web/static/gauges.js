// The stage for a task with no scene: one gauge per feature, marked with the most similar demonstrations.
import { html, setText, syncList } from "./dom.js";

const extremes = new Map(); // for features with no stated range: the range seen so far

function range({ name, low, high, values }) {
  const seen = [...(extremes.get(name) ?? []), ...values.filter((value) => value !== null)];
  extremes.set(name, [Math.min(...seen), Math.max(...seen)]);
  return [low ?? Math.min(...seen), high ?? Math.max(...seen)];
}

const position = ([from, to], value) => `${100 * Math.max(0, Math.min(1, to > from ? (value - from) / (to - from) : 0.5))}%`;

// An end has three digits, and more if it is large beside the width of its range.
function shown(end, width) {
  const extra = Math.floor(Math.log10(Math.abs(end) / (width || 1)));
  return Number(end.toPrecision(Math.min(15, 3 + Math.max(0, extra))));
}

export function drawGauges(root, { rows, columns }) {
  syncList(root, rows.filter(({ listed }) => !listed), (row) => row.name,
    (row) => html("div", { class: "gauge" }, html("span", {}, row.name), html("b"),
      html("div", { class: "track" }, html("div", { class: "level" }), html("div")), html("small", {}, html("span"), html("span"))),
    (node, row) => {
      const [, text, track, ends] = node.children;
      const [value, ...similar] = row.values;
      setText(text, row.texts[0]);
      track.hidden = ends.hidden = value === null;
      if (value === null) return;
      const span = range(row);
      span.forEach((end, index) => setText(ends.children[index], shown(end * row.scale, (span[1] - span[0]) * row.scale)));
      track.firstChild.style.width = position(span, value);
      syncList(track.lastChild, similar, (_, rank) => rank, () => html("i"), (mark, other, rank) => {
        mark.hidden = other === null;
        mark.style.left = position(span, other ?? value);
        mark.title = `${columns[rank + 1]}: ${row.texts[rank + 1]}`;
      });
    });
}
