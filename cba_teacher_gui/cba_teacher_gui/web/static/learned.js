// The policy as rules, and the lessons that the others speak against.
import { byId, html, percent, setText } from "./dom.js";

export function drawLearned({ problem, rules = [], suspects = [], notes = [], fidelity, fidelity_on: where }) {
  setText(byId("fidelity"), problem ?? `These rules match ${percent(fidelity)} of its decisions in ${where}. ${notes.join(" ")}`);
  byId("rules").replaceChildren(...rules.map((rule) => html("li", {}, rule)));
  const doubtful = suspects.slice(0, 10).map((row) => html("button", { "data-search": `#${row}` }, `#${row}`));
  byId("suspects").replaceChildren(doubtful.length ? "Doubtful lessons: " : "", ...doubtful);
}
