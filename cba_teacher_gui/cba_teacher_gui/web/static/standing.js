// The goal, how near the policy is to ready, and how the last episodes went.
import { byId, html, percent, setAttributes, setText, show, syncList } from "./dom.js";

const SIGNS = { succeeded: "✓", failed: "✕", partial: "◐", uncounted: "–" };

export function drawStanding({ standing }) {
  const { test, episodes } = standing;
  for (const id of ["goal", "ending", "others"]) setText(byId(id), standing[id]);
  show(byId("goal-title"), standing.goal);
  setText(byId("verdict"), test.title);
  setText(byId("short-verdict"), test.ready ? "Ready" : test.testing ? "Testing" : "Not ready");
  setText(byId("readiness"), test.evidence);
  syncList(byId("next"), test.next, (text) => text, (text) => html("li", {}, text));
  show(byId("test-progress"), test.testing);
  byId("test-progress").firstChild.style.width = percent(test.progress);
  syncList(byId("failures"), test.failures.slice(0, 2), (text) => text, (text) => html("li", {}, text));
  syncList(byId("episodes"), episodes.toReversed(), ({ number }) => number, () => html("li"), (item, { number, kind, text }) => {
    setAttributes(item, { class: kind, title: text, "aria-label": text });
    setText(item, `${SIGNS[kind]} ${number}`);
  });
  show(byId("on-screen"), episodes.length);
  const newest = episodes[0]?.text ?? "";
  setText(byId("results"), test.failures.includes(newest) ? "" : newest);
  byId("test").classList.toggle("ready", standing.ready);
  document.body.classList.toggle("frozen", standing.frozen);
}
