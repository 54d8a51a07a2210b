// The live scene and, beside it, the state that is asked about: its recorded scene, its pictures, its map, or else gauges.
import { byId, setText, show } from "./dom.js";
import { drawGauges } from "./gauges.js";
import { drawPictures } from "./pictures.js";
import { drawPointing } from "./pointing.js";
import { drawScene } from "./scene.js";
import { mapOf, overlaid } from "./surroundings.js";
import { currentView, TEACH } from "./views.js";

const [NARROW, WIDE] = [1152, 1700]; // pixels; a narrow page has no corner in view

// A world that cannot be drawn has only a caption, which says why.
export function sceneOf(text) {
  const scene = JSON.parse(text || "null");
  return scene?.picture || scene?.shapes.length ? scene : null;
}

export function drawStage(screen) {
  const { past_caption: recorded, scene_is_old: old, robot, senses, pictures, fleet, actions, ready } = screen;
  const [live, past] = [screen.scene, screen.past_scene].map(sceneOf);
  const surroundings = screen.pointing ? null : screen.surroundings;
  const map = mapOf(recorded ? past : live, robot?.name, surroundings);
  const gauged = !screen.pointing && !map && !(recorded ? past : live) && senses.rows.some(({ listed }) => !listed);
  // Beside the views for pointing, there is room for only one scene.
  show(byId("live"), live && !(screen.pointing && past));
  // Unless the screen is wide, that one goes to a corner, so that a click can be exact.
  const home = byId(screen.pointing && currentView() === TEACH && innerWidth < WIDE && innerWidth > NARROW ? "corner" : "views");
  if (byId("live").parentNode !== home) home.append(byId("live"), byId("asked"));
  show(byId("asked"), past || map || gauged || pictures.length);
  show(byId("past-scene"), past);
  show(byId("around"), map);
  show(byId("gauges"), gauged);
  const isLive = pictures.some((picture) => picture.live);
  byId("live").classList.toggle("old", old);
  byId("asked").classList.toggle("past", Boolean(recorded));
  byId("asked").classList.toggle("old", senses.old && !isLive);
  byId("views").classList.toggle("camera", pictures.length > 0);
  byId("views").classList.toggle("wide", Boolean(live) && live.bounds[2] - live.bounds[0] > 2.5 * (live.bounds[3] - live.bounds[1]));
  setText(byId("undrawn"), live ? "" : (JSON.parse(screen.scene || "null")?.caption ?? ""));
  setText(byId("caption"), old ? "Out of date: nothing is heard from this robot" : [recorded && "Now", live?.caption].filter(Boolean).join(" · "));
  setText(byId("asked-caption"), [recorded, isLive ? "What it sees now" : map?.caption].filter(Boolean).join(" · ") || senses.title);
  drawPointing(screen);
  drawPictures(byId("pictures"), pictures);
  if (gauged) drawGauges(byId("gauges"), senses);
  const selected = robot?.name;
  const asking = new Set(fleet.filter(({ status }) => status === "asking").map(({ name }) => name));
  const offered = ready ? actions : [];
  // A moving robot's readings are older than the picture, and would be drawn in the wrong place.
  const present = !recorded && asking.has(selected) ? surroundings : null;
  if (live) drawScene(byId("scene"), overlaid(live, selected, present), { selected, asking, actions: recorded ? [] : offered, path: recorded ? [] : screen.values.path });
  if (past) drawScene(byId("past-scene"), overlaid(past, selected, surroundings), { selected, still: true, actions: offered, path: screen.values.path });
  if (map) drawScene(byId("around"), map, { selected, still: true });
}
