// The policy as rules, and the lessons that the others speak against.
import { byId, html, setText, show, syncList } from "./dom.js";
import { draftButton } from "./stated.js";

const LISTED = 10;

export const doubtText = ({ action, instead }) => `Taught as ${action}, but the other lessons suggest ${instead ?? "otherwise"}.`;

const disagreeing = (lessons) => (lessons.length
  ? html("p", { class: "faint against" }, "Lessons that say otherwise: ", ...lessons.slice(0, LISTED).map(({ id, number }) => html("button", { "data-search": `id:${id}` }, `#${number}`)), lessons.length > LISTED ? "and more" : "")
  : "");

export function drawLearned({ learned, learning }) {
  const { problem, rules = [], adoptable = [], against = [], doubts = [], suspects = [], notes = [], match } = learned ?? { problem: "Working it out…" };
  const told = problem ?? [match, ...notes].join(" ");
  setText(byId("fidelity"), learned && learning ? "Bringing this up to date…" : told);
  syncList(byId("rules"), rules.map((text, index) => ({ index, text, rule: adoptable[index], lessons: against[index] ?? [] })), (row) => JSON.stringify(row), ({ text, rule, lessons }) =>
    html("li", {}, html("div", {}, html("span", {}, text), disagreeing(lessons)), rule ? draftButton("Adopt", { kind: "adopt", subject: rule.do, text: rule.when }) : ""));
  setText(byId("suspects-title"), suspects.length > doubts.length ? `Doubtful lessons: the first ${doubts.length} of ${suspects.length}` : "Doubtful lessons");
  show(byId("suspects-title"), doubts.length);
  syncList(byId("suspects"), doubts, (doubt) => JSON.stringify(doubt), (doubt) =>
    html("li", {}, html("button", { "data-search": `id:${doubt.id}` }, `#${doubt.number}: ${doubtText(doubt)}`)));
}
