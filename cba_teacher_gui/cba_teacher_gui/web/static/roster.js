// The queue and the fleet.

import { byId, duration, html, percent, setAttributes, setText, syncList } from "./dom.js";

const DENSE = 12;
const SIGNS = { asking: "?", acting: "▸", held: "‖", offline: "✕" };

const row = (robot, ...parts) => html("li", {}, html("button", { "data-robot": robot }, ...parts));
const span = (name, text = "") => html("span", { class: name }, text);

// What a crowded grid can leave out: the start that every name shares.
function sharedStart(names) {
  const stem = names[0]?.match(/^\D*/)[0] ?? "";
  return names.every((name) => name.startsWith(stem) && name.length > stem.length) ? stem.length : 0;
}

export function drawRoster(seat) {
  const waiting = seat.waiting;
  setText(byId("queue-count"), waiting.length);
  byId("queue-empty").hidden = waiting.length > 0;
  syncList(byId("queue"), waiting, (item) => item.robot,
    (item) => row(item.robot, span("name", item.robot), span("faint"), span("figure")),
    ({ firstChild: button }, item) => {
      setAttributes(button, { "aria-current": item.robot === seat.robot });
      setText(button.children[1], item.reason);
      setText(button.children[2], duration(item.waited));
    });

  const robots = seat.state.fleet.robots;
  const asking = new Set(waiting.map((item) => item.robot));
  const dense = robots.length > DENSE;
  const skip = dense ? sharedStart(robots.map((robot) => robot.name)) : 0;
  setText(byId("fleet-count"), robots.length);
  byId("fleet").classList.toggle("dense", dense);
  syncList(byId("fleet"), robots, (robot) => robot.name,
    (robot) => row(robot.name, span("sign"), span("name"), span("faint"), html("span", { class: "track" }, span("level"))),
    ({ firstChild: button }, robot) => {
      const [sign, name, doing, track] = button.children;
      const busy = ["acting", "learning", "asking"].includes(robot.activity) ? "acting" : "held";
      const status = !robot.online ? "offline" : asking.has(robot.name) ? "asking" : busy;
      const alone = percent(robot.autonomous_steps / (robot.steps || 1));
      const summary = `${robot.name}: ${robot.doing}, ${alone} of steps alone`;
      setAttributes(button, { class: status, "aria-current": robot.name === seat.robot, "aria-label": summary, title: summary });
      button.tabIndex = robot.name === seat.robot ? 0 : -1; // the arrow keys reach the others
      setText(sign, SIGNS[status]);
      setText(name, robot.name.slice(skip));
      // The queue is newer than the robot's own report.
      setText(doing, status === "asking" || robot.doing === "asking" ? status : robot.doing);
      track.firstChild.style.width = alone;
    });
}
