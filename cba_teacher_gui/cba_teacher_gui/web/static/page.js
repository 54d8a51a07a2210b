// Draws the whole page from the newest state.

import { byId, clock, duration, setOptions, setText, setValue } from "./dom.js";
import { drawGauges } from "./gauges.js";
import { PHASES, drawRobot } from "./robot.js";
import { drawRoster } from "./roster.js";
import { drawScene } from "./scene.js";

const ORDERS = { fifo: "First in, first out", round_robin: "Round robin", pick: "The robot I pick" };

function drawHeader({ session, fleet, control }, waiting) {
  const name = [...new Set([session.name, session.domain])].filter(Boolean).join(" · ") || "cba";
  document.title = waiting ? `(${waiting}) ${name}` : name;
  setText(byId("name"), name);
  setText(byId("answers"), fleet.demonstrations);
  setText(byId("corrections"), fleet.corrections);
  setText(byId("episode"), control.episode + 1);
  setText(byId("clock"), clock(fleet.time));
  setText(byId("pause-text"), control.paused || control.repositioning ? "Resume" : "Pause");
}

function drawBanner({ connected, control, fleet, session }, linked) {
  const lost = !session.id ? "Waiting for the session to start…"
    : linked ? "Connection lost: the teacher node is silent. This view is out of date. Stop all still goes to each robot."
      : "Connection lost: this view is out of date, and Stop all cannot reach the robots. Reconnecting…";
  const text = connected ? [control.hold, fleet.problem].filter(Boolean).join(" ") : lost;
  byId("banner").hidden = !text;
  byId("banner").className = (connected ? control.stopped || fleet.problem : session.id) ? "grave" : "";
  setText(byId("banner-text"), text);
  byId("release").hidden = !connected || !control.stopped;
  byId("resume").hidden = !connected || !control.hold || control.stopped;
  document.body.classList.toggle("lost", !connected);
  for (const control of document.querySelectorAll("[data-live]")) control.disabled = !connected;
}

function drawStage(seat) {
  const scene = seat.past ? seat.subject.scene : seat.state.scene;
  const when = seat.past ? `As it was ${duration(seat.subject.age)} ago` : "";
  const ticks = seat.subject?.similar?.length ? ". Ticks mark your nearest answers" : "";
  byId("stage").classList.toggle("past", Boolean(seat.past));
  byId("stage").classList.toggle("plain", !scene);
  byId("gauges").hidden = Boolean(scene);
  setText(byId("caption"), [when, scene ? scene.caption : seat.robot && `What ${seat.robot} senses${ticks}`].filter(Boolean).join(" · "));
  if (!scene) return drawGauges(byId("gauges"), seat.task, seat.subject ?? seat.member);
  const asking = new Set(seat.past ? [] : seat.waiting.map((item) => item.robot));
  drawScene(byId("scene"), scene, { selected: seat.robot, asking, still: Boolean(seat.past) });
}

function drawSettings({ session, queue, fleet }) {
  const phases = new Set(fleet.robots.map((robot) => robot.phase));
  setOptions(byId("order"), session.arbitrations.map((order) => [order, ORDERS[order] ?? order]));
  setValue(byId("order"), queue.order);
  setOptions(byId("fleet-phase"), PHASES);
  setValue(byId("fleet-phase"), phases.size === 1 ? [...phases][0] : "");
  setValue(byId("fleet-autonomy"), fleet.robots.reduce((sum, robot) => sum + robot.autonomy, 0) / fleet.robots.length);
  if (document.activeElement !== byId("suggestions")) byId("suggestions").checked = fleet.suggestions;
  byId("conflicts").hidden = !fleet.conflicts.length;
  setText(byId("conflicts"), `${fleet.conflicts.length} in conflict`);
}

export function drawPage(seat, driving, linked) {
  drawHeader(seat.state, seat.waiting.length);
  drawBanner(seat.state, linked);
  drawStage(seat);
  drawRoster(seat);
  drawRobot(seat, driving);
  drawSettings(seat.state);
}
