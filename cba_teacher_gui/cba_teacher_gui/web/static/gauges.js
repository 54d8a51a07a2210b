// The stage for a task with no scene: one gauge per feature, marked with the most similar demonstrations.

import { html, setText, syncList } from "./dom.js";

const extremes = new Map(); // for features with no stated range: the range seen so far

function position(feature, value) {
  const [low, high] = extremes.get(feature.name) ?? [Math.min(0, value), value];
  extremes.set(feature.name, [Math.min(low, value), Math.max(high, value)]);
  const [from, to] = [feature.low ?? Math.min(low, value), feature.high ?? Math.max(high, value)];
  return `${100 * Math.max(0, Math.min(1, to > from ? (value - from) / (to - from) : 0))}%`;
}

export function drawGauges(root, task, subject) {
  const features = subject?.readings.length ? (task?.features ?? []) : [];
  syncList(root, features, (feature) => feature.name,
    (feature) => html("div", { class: "gauge" }, html("span", {}, feature.name), html("b"),
      html("div", { class: "track" }, html("div", { class: "level" }), html("div"))),
    (node, feature, index) => {
      const [, value, track] = node.children;
      setText(value, subject.readings[index]);
      track.hidden = feature.categorical;
      const unseen = subject.state[index] === feature.unseen;
      track.firstChild.style.width = unseen ? "0" : position(feature, subject.state[index]);
      syncList(track.lastChild, subject.similar ?? [], (_, rank) => rank, () => html("i"), (mark, entry) => {
        mark.style.left = position(feature, entry.state[index]);
        mark.title = `${entry.action}: ${entry.readings[index]}`;
      });
    });
}
