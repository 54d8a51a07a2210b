// Draws the whole page from the newest screen.
import { byId, html, setAttributes, setOptions, setText, setValue } from "./dom.js";
import { drawLearned } from "./learned.js";
import { drawLesson } from "./lessons.js";
import { drawRobot } from "./robot.js";
import { drawRoster } from "./roster.js";
import { drawStage } from "./stage.js";
import { drawStanding } from "./standing.js";
import { drawValues } from "./values.js";
import { foldCharts } from "./views.js";

function drawHeader({ totals, queue, banner, notice, connected }) {
  document.title = queue.length ? `(${queue.length}) ${totals.name}` : totals.name;
  for (const id of ["name", "answers", "corrections", "episode", "clock"]) setText(byId(id), totals[id]);
  byId("banner").hidden = !banner.text;
  byId("banner").className = banner.grave ? "grave" : "";
  setText(byId("banner-text"), banner.text);
  setText(byId("notice"), notice?.message ?? "");
  byId("notice").classList.toggle("refused", notice?.accepted === false);
  document.body.classList.toggle("lost", !connected);
  for (const control of document.querySelectorAll("[data-setting]")) control.disabled = !connected;
}

function drawCommands({ commands }) {
  for (const button of document.querySelectorAll("[data-command]")) {
    const { key, cap, label, offered } = commands[button.dataset.command];
    if (!button.firstChild) button.append(html("span"), " ", html("kbd", {}, cap));
    setAttributes(button, { "data-key": key });
    setText(button.firstChild, label);
    button["optional" in button.dataset ? "hidden" : "disabled"] = !offered;
  }
}

function drawSettings({ settings }) {
  setOptions(byId("order"), settings.orders);
  setValue(byId("order"), settings.order);
  setOptions(byId("fleet-phase"), settings.phases);
  setValue(byId("fleet-phase"), settings.phase);
  setValue(byId("fleet-autonomy"), settings.autonomy);
  if (document.activeElement !== byId("suggestions")) byId("suggestions").checked = settings.suggestions;
  byId("conflicts").hidden = !settings.conflicts;
  setText(byId("conflicts"), settings.conflicts);
  byId("conflicts").title = `${settings.conflicts} lessons are in conflict. Search for “conflict” to see them.`;
}

export function drawPage(screen) {
  for (const draw of [drawHeader, drawStanding, drawCommands, foldCharts, drawStage, drawRoster, drawRobot, drawValues, drawLesson, drawLearned, drawSettings]) draw(screen);
}
