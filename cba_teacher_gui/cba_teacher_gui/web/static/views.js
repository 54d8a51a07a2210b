// Which view fills the page. In every view the scene and the robot's question stay on screen, since keys still answer.
import { byId, setAttributes, show } from "./dom.js";

export const TEACH = "teach";
export const currentView = () => document.querySelector("main").dataset.view;
let folded = false;

export function showView(name) {
  document.querySelector("main").dataset.view = name;
  show(byId("desk"), name !== TEACH);
  for (const button of byId("tabs").children) setAttributes(button, { "aria-pressed": button.dataset.tab === name });
  for (const tab of byId("desk").children) show(tab, tab.id === name);
}

// On a small screen the scene needs the room more than the charts do. They are folded once, and open on a click.
export function foldCharts({ pointing }) {
  if (folded || !matchMedia(`(max-height: ${pointing ? 60 : 40}em), (max-width: 44em)`).matches) return;
  folded = true;
  byId("progress").open = false;
}
