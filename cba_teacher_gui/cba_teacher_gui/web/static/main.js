// Joins the page to the session: topics in, the teacher's keys and clicks out.

import { drawCharts } from "./charts.js";
import { Chime } from "./chime.js";
import { Demonstrations } from "./demonstrations.js";
import { byId, setAttributes, setText } from "./dom.js";
import { Driving } from "./driving.js";
import { Link } from "./link.js";
import { drawPage } from "./page.js";
import { Seat } from "./seat.js";

const NOTICE_MS = 5000;

const state = {
  connected: false,
  session: { id: "", name: "", domain: "", arbitrations: [], tasks: {} },
  queue: { order: "", items: [] },
  fleet: { robots: [], time: 0, demonstrations: 0, corrections: 0, conflicts: [], suggestions: true, problem: "" },
  control: { epoch: 0, episode: 0, hold: "" },
  scene: null,
  trend: [],
};
const seat = new Seat(state);
const driving = new Driving(seat, answer);
const link = new Link(receive);
const chime = new Chime(byId("sound"));
const demonstrations = new Demonstrations(state, link, command);
let frame = 0;
let noticeTimer = 0;
let readyTimer = 0;
let shownEpoch = 0;
let pressedAt = 0;

function receive(topic, data) {
  if (topic === "connected" && data === state.connected && data) return;
  state[topic] = data;
  if (topic === "trend") return drawCharts(data);
  if (topic === "revision") return demonstrations.refresh();
  if (topic === "session") demonstrations.refresh();
  if (topic === "queue") chime.hear(data.items);
  changed();
}

function changed() {
  seat.follow();
  driving.update();
  frame ||= requestAnimationFrame(draw);
}

function draw() {
  frame = 0;
  drawPage(seat, driving, link.open);
  shownEpoch = state.control.epoch;
  seat.drawn(performance.now());
  showReadiness();
}

// The action buttons light up at the moment that they begin to count.
function showReadiness() {
  clearTimeout(readyTimer);
  const wait = seat.readyAt - performance.now();
  setAttributes(byId("actions"), { "data-ready": driving.robot ? "live" : (seat.seen(performance.now())?.id ?? "") });
  if (wait > 0) readyTimer = setTimeout(showReadiness, wait + 1);
}

function notify(text, refused = false) {
  setText(byId("notice"), text);
  byId("notice").classList.toggle("refused", refused);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => setText(byId("notice"), ""), NOTICE_MS);
}

async function command(verb, fields = {}) {
  const reply = await link.send(verb, fields);
  notify(reply.message ?? "", !reply.accepted);
  return reply;
}

const configure = (key, value, robot = "") => command("configure", { key, value: String(value), robot });
const control = (verb) => command(verb, { epoch: shownEpoch });

async function answer(request, action) {
  seat.markAnswered(request);
  const sent = command("demonstrate", { id: request.id, action });
  changed();
  if ((await sent).accepted) return;
  seat.answered.delete(request.id);
  driving.stop();
  changed();
}

async function correct(decision, action) {
  if ((await command("correct", { id: decision.id, action })).accepted) decision.corrected = action;
  changed();
}

// With no action, the suggestion is taken.
function label(action, moment) {
  if (!state.connected) return notify("Not sent: there is no connection.", true);
  if (driving.robot) return action && driving.press(action);
  if (!seat.subject) return notify(`${seat.robot || "The fleet"} is not asking. Press C to correct it, or T to take over.`, true);
  const subject = seat.seen(moment);
  if (!subject) return notify("Not sent: the view had only just changed. Look, then press again.", true);
  if (!action && !subject.suggestion) return notify("There is no suggestion. Choose an action.", true);
  (seat.past ? correct : answer)(subject, action ?? subject.suggestion);
}

async function toggleCorrecting() {
  if (seat.past) return seat.backToQueue();
  const robot = seat.robot;
  driving.stop();
  const { accepted, decisions } = await command("history", { robot });
  if (!accepted) return;
  if (!decisions.length) return notify(`${robot} has taken no step yet.`, true);
  seat.select(robot);
  seat.recall(decisions, decisions.findIndex((decision) => decision.chooser === "robot"));
  changed();
}

const phaseBefore = new Map();
function toggleTakeOver() {
  const { name, phase } = seat.member ?? {};
  if (!name) return;
  const taking = phase !== "teleoperation";
  if (taking) phaseBefore.set(name, phase);
  driving.stop();
  seat.select(name, taking);
  configure("phase", taking ? "teleoperation" : (phaseBefore.get(name) ?? "confident"), name);
}

function toggleDriving() {
  if (driving.robot) driving.stop();
  else if (driving.possible) driving.start();
  else notify(seat.task?.coast ? "Take over a running robot first." : "This task has no live driving.", true);
}

function select(robot) {
  seat.select(robot);
  if (state.queue.order === "pick" && seat.request) configure("pick", "", robot);
}

function showTab(name) {
  for (const button of byId("tabs").children) {
    setAttributes(button, { "aria-pressed": button.dataset.tab === name });
    byId(button.dataset.tab).hidden = button.dataset.tab !== name;
  }
  drawCharts(state.trend);
  demonstrations.refresh();
}

const togglePause = () => control(state.control.paused || state.control.repositioning ? "resume" : "pause");

// Each command: its button, its keys, and what it does.
const COMMANDS = [
  ["stop", ["x"], () => (driving.stop(), command("stop_all"), notify("Stopping every robot…"))],
  ["release", ["r"], () => (state.control.stopped || seat.held) && control("release")],
  ["release-robot", [], () => control("release")],
  ["pause", ["p"], togglePause],
  ["resume", [], () => control("resume")],
  ["new-episode", ["n"], () => control("new_episode")],
  ["undo", ["u"], () => command("undo")],
  ["correct", ["c"], toggleCorrecting],
  ["take-over", ["t"], toggleTakeOver],
  ["drive", ["."], toggleDriving],
  ["follow", ["escape"], () => (driving.stop(), seat.backToQueue())],
  ["help", ["?", "h"], () => (showTab("keys"), byId("keys").scrollIntoView({ block: "nearest" }))],
  ["", ["/"], () => (showTab("demonstrations"), byId("filter").focus())],
  ["", ["arrowup", "arrowleft"], () => seat.step(-1)],
  ["", ["arrowdown", "arrowright"], () => seat.step(1)],
];

// Whether the focused control has its own use for a key. Stop all gives way only to typing.
function belongsToControl(target, key) {
  if (key === "escape") return false;
  if (target === byId("filter")) return true;
  if (target.matches("select")) return key !== "x";
  if (target.matches("input[type=range]")) return key.startsWith("arrow");
  return target.matches("button, input") && (key === "enter" || key === " ");
}

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  pressedAt = event.timeStamp;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (belongsToControl(event.target, key)) {
    if (event.repeat && event.target.matches("button")) event.preventDefault();
    return;
  }
  if (key === "escape" && event.target.matches("input, select, button")) return event.target.blur();
  const action = seat.task?.actions.find((candidate) => candidate.key === key);
  const run = action || key === "enter"
    ? () => label(action?.name, event.timeStamp)
    : COMMANDS.find(([, keys]) => keys.includes(key))?.[2];
  if (!run) return;
  event.preventDefault();
  // A held key must not answer request after request.
  if (!event.repeat || key.startsWith("arrow")) run();
  changed();
});

addEventListener("pointerdown", (event) => (pressedAt = event.timeStamp));
addEventListener("click", (event) => {
  const target = event.target.closest("button, [data-robot], input[type=range], input[type=checkbox]");
  if (!target) return;
  const { action, robot, decision, tab } = target.dataset;
  // After a click, Enter must accept the suggestion rather than press the same button again.
  if (event.detail) target.blur();
  if (action) label(action, event.detail ? pressedAt : event.timeStamp);
  else if (robot) select(robot);
  else if (decision) seat.recall(seat.past.decisions, Number(decision));
  else if (tab) showTab(tab);
  else if (target.id && (event.detail < 2 || target.id === "stop")) COMMANDS.find(([id]) => id === target.id)?.[2]();
  changed();
});

const SETTINGS = {
  phase: (field) => configure("phase", field.value, seat.robot),
  autonomy: (field) => configure("autonomy", field.value, seat.robot),
  order: (field) => configure("arbitration", field.value),
  "fleet-phase": (field) => configure("phase", field.value),
  "fleet-autonomy": (field) => configure("autonomy", field.value),
  suggestions: (field) => configure("suggestions", field.checked),
};
addEventListener("change", ({ target }) => SETTINGS[target.id]?.(target));
// A setting must go to the robot that was shown when the teacher reached for it.
byId("robot-settings").addEventListener("focusin", () => (seat.stay = true));
// A menu opened with the pointer gives the keys back once it has been used.
addEventListener("change", ({ target }) => target.matches("select:hover") && target.blur());

// No robot is driven from a page that the teacher has left.
addEventListener("blur", () => (driving.stop(), changed()));
document.addEventListener("visibilitychange", () => (driving.stop(), changed()));
new ResizeObserver(() => (drawCharts(state.trend), changed())).observe(byId("stage"));
