// The selected robot: why it asks, its actions, what it senses, and its recent decisions.

import { byId, duration, html, percent, setAttributes, setOptions, setText, setValue, syncList } from "./dom.js";

export const PHASES = [
  ["teleoperation", "Teleoperation"],
  ["confident", "Asks when unsure"],
  ["autonomous", "Never asks"],
];

const keyName = (key) => (key === " " ? "Space" : key.toUpperCase());

function headline(seat, driving) {
  const { past, request, member } = seat;
  if (past) {
    const { chooser, action, age } = seat.subject;
    const who = chooser === "robot" ? "it chose" : "you gave it";
    return ["correcting", `${duration(age)} ago ${who} ${action}. What should it have done?`];
  }
  if (driving.robot) return ["live driving", `Keys steer it. With no key it does ${seat.task.coast}.`];
  if (request) return ["asking", `${request.why} What should it do?`];
  if (!member) return ["", ""];
  if (!member.online) return ["offline", "It has stopped reporting."];
  if (member.activity === "held") return [member.doing, "It will not move until it is released or resumed."];
  return [member.doing, "It is not asking. Correct it if it did something wrong."];
}

function drawActions(seat, driving) {
  const subject = seat.subject;
  const usable = seat.state.connected && Boolean(subject || driving.robot);
  const marked = seat.past ? subject.corrected || subject.action : subject?.suggestion;
  syncList(byId("actions"), seat.task?.actions ?? [], (action) => `${action.key} ${action.name}`,
    (action) => html("button", { "data-action": action.name },
      html("kbd", {}, keyName(action.key)), html("span", {}, action.name), html("small")),
    (button, action) => {
      const note = seat.past ? (subject.corrected ? "your correction" : "what it did") : "suggested · Enter";
      // Not `disabled`, which would drop the keyboard's focus between two requests.
      setAttributes(button, { "aria-disabled": !usable, class: action.name === marked ? "marked" : "" });
      setText(button.lastChild, action.name === marked ? note : "");
    });
}

function drawReadings(seat) {
  const subject = seat.subject ?? seat.member;
  const similar = subject?.similar ?? [];
  const features = subject?.readings.length ? (seat.task?.features ?? []) : [];
  const cells = (row, tag, texts) =>
    syncList(row, texts, (_, column) => column, () => html(tag), (cell, text, column) => {
      setText(cell, text);
      cell.classList.toggle("same", column > 1 && text === texts[1]);
    });
  const table = byId("readings");
  byId("senses").hidden = !features.length;
  setText(byId("senses-title"), seat.past ? "What it sensed" : similar.length ? "What it senses, and your nearest answers" : "What it senses");
  syncList(table.tHead, similar.length ? [similar] : [], () => 0, () => html("tr"),
    (row) => cells(row, "th", ["", "now", ...similar.map((entry) => entry.action)]));
  syncList(table.tBodies[0], features, (feature) => feature.name, () => html("tr"), (row, feature, index) =>
    cells(row, "td", [feature.name, subject.readings[index], ...similar.map((entry) => entry.readings[index])]));
}

function drawDecisions({ past }) {
  byId("past").hidden = !past;
  syncList(byId("decisions"), past?.decisions ?? [], (decision) => decision.id,
    () => html("li", {}, html("button", {}, html("span", { class: "name" }), html("span", { class: "faint" }), html("span", { class: "figure" }))),
    ({ firstChild: button }, decision, index) => {
      const current = index === past.index;
      if (current && button.getAttribute("aria-current") !== "true") button.scrollIntoView({ block: "nearest" });
      setAttributes(button, { "data-decision": index, "aria-current": current });
      setText(button.children[0], decision.corrected ? `${decision.action} → ${decision.corrected}` : decision.action);
      setText(button.children[1], decision.chooser === "robot" ? "alone" : "your answer");
      setText(button.children[2], `${duration(decision.age)} ago`);
    });
}

function drawSettings({ member, past }) {
  byId("robot-settings").hidden = !member || Boolean(past);
  if (!member) return;
  setOptions(byId("phase"), PHASES);
  setValue(byId("phase"), member.phase);
  setValue(byId("autonomy"), member.autonomy);
  setText(byId("autonomy-value"), percent(byId("autonomy").value));
  const accuracy = member.accuracy === null ? "" : ` · foresaw ${percent(member.accuracy)} of recent answers`;
  setText(byId("robot-figures"), `${member.autonomous_steps} of ${member.steps} steps alone${accuracy}`);
}

export function drawRobot(seat, driving) {
  const [status, why] = headline(seat, driving);
  setText(byId("robot-name"), seat.robot || "Waiting for robots");
  setText(byId("robot-status"), status);
  setAttributes(byId("robot-status"), { class: seat.past ? "tag past" : seat.request || driving.robot ? "tag asking" : "tag" });
  setText(byId("why"), why);
  byId("tools").hidden = !seat.member;
  setText(byId("correct-text"), seat.past ? "Done" : "Correct");
  setText(byId("take-over-text"), seat.member?.phase === "teleoperation" ? "Hand back" : "Take over");
  byId("release-robot").hidden = !seat.held;
  byId("drive").hidden = !driving.possible;
  setAttributes(byId("drive"), { "aria-pressed": Boolean(driving.robot) });
  byId("follow").hidden = Boolean(seat.past) || !seat.stay || !seat.waiting.some((item) => item.robot !== seat.robot);
  drawActions(seat, driving);
  drawDecisions(seat);
  drawReadings(seat);
  drawSettings(seat);
}
