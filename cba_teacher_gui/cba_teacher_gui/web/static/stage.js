// The live scene and, beside it, the state that is asked about: its recorded scene, its pictures, or else gauges.
import { byId, setText, show } from "./dom.js";
import { drawGauges } from "./gauges.js";
import { drawPictures } from "./pictures.js";
import { drawPointing } from "./pointing.js";
import { drawScene } from "./scene.js";
import { currentView, TEACH } from "./views.js";

const [NARROW, WIDE] = [1152, 1700]; // pixels; a narrow page has no corner in view

export function drawStage(screen) {
  const { past_caption: recorded, scene_is_old: old, robot, senses, pictures, fleet, actions, ready } = screen;
  const [live, past] = [screen.scene, screen.past_scene].map((text) => JSON.parse(text || "null"));
  const gauged = !screen.pointing && !(recorded ? past : live) && senses.rows.some(({ listed }) => !listed);
  // Beside the views for pointing, there is room for only one scene.
  show(byId("live"), live && !(screen.pointing && past));
  // Unless the screen is wide, that one goes to a corner, so that a click can be exact.
  const home = byId(screen.pointing && currentView() === TEACH && innerWidth < WIDE && innerWidth > NARROW ? "corner" : "views");
  if (byId("live").parentNode !== home) home.append(byId("live"), byId("asked"));
  show(byId("asked"), past || gauged || pictures.length);
  show(byId("past-scene"), past);
  show(byId("gauges"), gauged);
  byId("live").classList.toggle("old", old);
  byId("asked").classList.toggle("past", Boolean(recorded));
  byId("asked").classList.toggle("old", senses.old);
  setText(byId("caption"), old ? "Out of date: nothing is heard from this robot" : [recorded && "Now", live?.caption].filter(Boolean).join(" · "));
  setText(byId("asked-caption"), recorded || senses.title);
  drawPointing(screen);
  drawPictures(byId("pictures"), pictures);
  if (gauged) drawGauges(byId("gauges"), senses);
  const asking = new Set(fleet.filter(({ status }) => status === "asking").map(({ name }) => name));
  const offered = ready ? actions : [];
  if (live) drawScene(byId("scene"), live, { selected: robot?.name, asking, actions: recorded ? [] : offered, path: recorded ? [] : screen.values.path });
  if (past) drawScene(byId("past-scene"), past, { selected: robot?.name, still: true, actions: offered, path: screen.values.path });
}
