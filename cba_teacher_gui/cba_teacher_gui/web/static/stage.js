// The live scene and, beside it, the state that is asked about: its recorded scene, its pictures, or else gauges.
import { byId, setText, show } from "./dom.js";
import { drawGauges } from "./gauges.js";
import { drawPictures } from "./pictures.js";
import { drawScene } from "./scene.js";

export function drawStage(screen) {
  const { past_caption: recorded, scene_is_old: old, robot, senses, pictures, fleet, actions, ready } = screen;
  const [live, past] = [screen.scene, screen.past_scene].map((text) => JSON.parse(text || "null"));
  const gauged = !(recorded ? past : live) && senses.rows.some(({ listed }) => !listed);
  show(byId("live"), live);
  show(byId("asked"), past || gauged || pictures.length);
  show(byId("past-scene"), past);
  show(byId("gauges"), gauged);
  byId("live").classList.toggle("old", old);
  byId("asked").classList.toggle("past", Boolean(recorded));
  byId("asked").classList.toggle("old", senses.old);
  setText(byId("caption"), old ? "Out of date: nothing is heard from this robot" : [recorded && "Now", live?.caption].filter(Boolean).join(" · "));
  setText(byId("asked-caption"), recorded || senses.title);
  drawPictures(byId("pictures"), pictures);
  if (gauged) drawGauges(byId("gauges"), senses);
  const asking = new Set(fleet.filter(({ status }) => status === "asking").map(({ name }) => name));
  const offered = ready ? actions : [];
  if (live) drawScene(byId("scene"), live, { selected: robot?.name, asking, actions: recorded ? [] : offered, path: recorded ? [] : screen.values.path });
  if (past) drawScene(byId("past-scene"), past, { selected: robot?.name, still: true, actions: offered, path: screen.values.path });
}
