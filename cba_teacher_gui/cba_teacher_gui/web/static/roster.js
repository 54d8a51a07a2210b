// The queue and the fleet.

import { byId, html, setAttributes, setText, syncList } from "./dom.js";

const DENSE = 12;
const SIGNS = { asking: "?", acting: "▸", held: "‖", offline: "✕" };

const row = (robot, ...parts) => html("li", {}, html("button", { "data-robot": robot }, ...parts));
const span = (name, text = "") => html("span", { class: name }, text);

// What a crowded grid can leave out: the start that every name shares.
function sharedStart(names) {
  const stem = names[0]?.match(/^\D*/)[0] ?? "";
  return names.every((name) => name.startsWith(stem) && name.length > stem.length) ? stem.length : 0;
}

export function drawRoster({ queue, fleet, robot: selected }) {
  setText(byId("queue-count"), queue.length);
  byId("line").hidden = fleet.length === 1;
  byId("queue-empty").hidden = queue.length > 0;
  syncList(byId("queue"), queue, (item) => item.robot,
    (item) => row(item.robot, span("name", item.robot), span("faint"), span("figure")),
    ({ firstChild: button }, item) => {
      setAttributes(button, { "aria-current": item.robot === selected?.name });
      setText(button.children[1], item.note);
      setText(button.children[2], item.waited);
    });

  const dense = fleet.length > DENSE;
  const skip = dense ? sharedStart(fleet.map((robot) => robot.name)) : 0;
  setText(byId("fleet-count"), fleet.length);
  byId("fleet").classList.toggle("dense", dense);
  syncList(byId("fleet"), fleet, (robot) => robot.name,
    (robot) => row(robot.name, span("sign"), span("name"), span("faint"), html("span", { class: "track" }, span("level"))),
    ({ firstChild: button }, robot) => {
      const [sign, name, doing, track] = button.children;
      const current = robot.name === selected?.name;
      const summary = `${robot.name}: ${robot.doing}, ${robot.alone} of steps alone`;
      setAttributes(button, { class: robot.status + (robot.taken ? " taken" : ""), "aria-current": current, "aria-label": summary, title: summary });
      button.tabIndex = current ? 0 : -1; // the arrow keys reach the others
      setText(sign, robot.taken ? "T" : SIGNS[robot.status]);
      setText(name, robot.name.slice(skip));
      setText(doing, robot.doing);
      track.firstChild.style.width = robot.alone;
    });
}
