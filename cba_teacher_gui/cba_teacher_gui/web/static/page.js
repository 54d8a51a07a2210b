// Draws the whole page from the newest screen.
import { byId, html, setAttributes, setOptions, setText, setValue } from "./dom.js";
import { drawGauges } from "./gauges.js";
import { drawPictures } from "./pictures.js";
import { drawRobot } from "./robot.js";
import { drawRoster } from "./roster.js";
import { drawScene } from "./scene.js";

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

function drawStanding({ standing }) {
  for (const id of ["goal", "results", "readiness", "others"]) setText(byId(id), standing[id]);
  byId("standing").classList.toggle("ready", standing.ready);
  document.body.classList.toggle("frozen", standing.frozen);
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

function drawStage({ scene: live, past_scene: past, decisions, robot, senses, pictures, fleet, actions, ready }) {
  const scene = JSON.parse((past ?? live) || "null");
  const when = decisions.find((decision) => decision.current)?.ago;
  byId("stage").classList.toggle("past", Boolean(when));
  byId("stage").classList.toggle("plain", !scene);
  byId("gauges").hidden = Boolean(scene) || !senses.rows.length;
  drawPictures(byId("pictures"), pictures);
  setText(byId("caption"), [when && `As it was ${when}`, scene ? scene.caption : robot && senses.title].filter(Boolean).join(" · "));
  if (!scene) return drawGauges(byId("gauges"), senses);
  const asking = new Set(when ? [] : fleet.filter(({ status }) => status === "asking").map(({ name }) => name));
  drawScene(byId("scene"), scene, { selected: robot?.name, asking, still: Boolean(when), actions: ready ? actions : [] });
}

function drawSettings({ settings }) {
  setOptions(byId("order"), settings.orders);
  setValue(byId("order"), settings.order);
  setOptions(byId("fleet-phase"), settings.phases);
  setValue(byId("fleet-phase"), settings.phase);
  setValue(byId("fleet-autonomy"), settings.autonomy);
  if (document.activeElement !== byId("suggestions")) byId("suggestions").checked = settings.suggestions;
  byId("conflicts").hidden = !settings.conflicts;
  setText(byId("conflicts"), `${settings.conflicts} in conflict`);
}

export function drawPage(screen) {
  for (const draw of [drawHeader, drawStanding, drawCommands, drawStage, drawRoster, drawRobot, drawSettings]) draw(screen);
}
