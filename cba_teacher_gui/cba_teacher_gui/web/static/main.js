// Draws the screen that the seat sends, and sends it the teacher's gestures. What they mean is decided there.
import { drawCharts } from "./charts.js";
import { Chime } from "./chime.js";
import { byId } from "./dom.js";
import { reportGamepad } from "./gamepad.js";
import { drawLessons } from "./lessons.js";
import { Link } from "./link.js";
import { drawMap, mapAxes } from "./map.js";
import { drawPage } from "./page.js";
import { watchPointing } from "./pointing.js";
import { zoom } from "./scene.js";
import { draft, drawStated, loadDraft, watchDraft } from "./stated.js";
import { watchValues } from "./values.js";
import { currentView, showView, TEACH } from "./views.js";

const LOST = "Connection lost: this view is out of date, and Stop all cannot reach the robots. Reconnecting…";
const POINTER_MS = 1000; // between two reports that the pointer has moved
const NEW_TOKEN = "The console was started again with another token. Open the address that it printed.";

const screen = { trend: [] };
const link = new Link(() => (introduce(), watchRules()), receive, (refused) =>
  receive({ connected: false, ready: "", banner: { text: refused ? NEW_TOKEN : LOST, grave: true } }));
const chime = new Chime(byId("sound"));
let frame = 0;
let stamps = []; // of the last screens drawn, each with its moment
let pressedAt = 0;
let pointedAt = -Infinity;

function receive(parts) {
  Object.assign(screen, parts);
  if (parts.trend) drawCharts(parts.trend);
  if (parts.lessons) drawLessons(parts.lessons, send);
  if (parts.statements) drawStated(parts, send);
  if (parts.map) drawMap(parts.map);
  if (parts.queue) chime.hear(parts.queue);
  if (parts.connected && !byId("demonstrations").hidden) search();
  if (parts.connected && !byId("stated").hidden) send("draft", draft());
  if (screen.stamp) frame ||= requestAnimationFrame(draw);
}

function draw() {
  frame = 0;
  drawPage(screen);
  if (stamps.at(-1)?.stamp === screen.stamp) return;
  stamps = [...stamps.slice(-20), { stamp: screen.stamp, moment: performance.now() }];
  send("drawn");
}

// A gesture names the screen that was showing when it began.
function send(gesture, fields = {}, began = Infinity) {
  const stamp = stamps.findLast(({ moment }) => moment <= began)?.stamp ?? "";
  if (!link.send({ gesture, stamp, ...fields }) && !["drawn", "leave", "pad", "pointer"].includes(gesture)) {
    receive({ notice: { accepted: false, message: "Not sent: there is no connection." } });
  }
}

// Each tab keeps its own teacher through a reload. A new tab begins with the name that was last typed in this browser.
sessionStorage.teacher ||= localStorage.named || `Guest ${Math.floor(1000 + 9000 * Math.random())}`;
byId("teacher").value = sessionStorage.teacher;
const introduce = () => send("name", { name: sessionStorage.teacher });

function rename(name) {
  if (name) sessionStorage.teacher = localStorage.named = name;
  byId("teacher").value = sessionStorage.teacher;
  introduce();
}

const search = () => send("search", { text: byId("filter").value });
const watchRules = () => send("explain", { shown: String(!byId("learned").hidden) });

function showTab(name) {
  showView(name);
  receive({ trend: screen.trend });
  if (name === "demonstrations") search();
  if (name === "stated") send("draft", draft());
  watchRules();
  if (name === "learned") {
    drawMap(screen.map ?? { problem: "Working it out…" });
    send("map", mapAxes());
  }
}

// These only arrange the page.
const PAGE_KEYS = new Map([["?", () => showTab(currentView() === "keys" ? TEACH : "keys")], ["/", () => (showTab("demonstrations"), byId("filter").focus())]]);

// Whether the focused control has its own use for a key. Stop all gives way only to typing.
function belongsToControl(target, key) {
  if (key === "escape") return false;
  if (target.matches("input[type=search]")) return !(key === "x" && target.closest(".sentence"));
  if (target.id === "draft-preview") return key !== "x";
  // A closed menu would take a letter or an arrow as a choice. Space opens it.
  if (target.matches("select")) return key === " " || key === "tab";
  if (target.matches("[data-dial]")) return false;
  if (target.matches("input[type=range]")) return target.matches(":focus-visible") && ["left", "right"].includes(key);
  return target.matches("button, input, summary") && (key === "enter" || key === " ");
}

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase().replace("arrow", "");
  pressedAt = event.timeStamp;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (belongsToControl(event.target, key)) {
    if (event.repeat && event.target.matches("button")) event.preventDefault();
    return;
  }
  const enlarged = document.querySelector(".enlarged:not([hidden])");
  if (key === "escape" && enlarged) return enlarged.classList.remove("enlarged"), receive({});
  if (key === "escape" && event.target.matches("input, select, button, #draft-preview")) return event.target.blur();
  if (key === "escape" && currentView() !== TEACH) return event.repeat || showTab(TEACH);
  if (event.target.matches("select") && key !== "shift") event.preventDefault(), event.target.blur();
  if (key.length > 1 && !/^(enter|escape|up|down|left|right)$/.test(key)) return;
  event.preventDefault();
  if (PAGE_KEYS.has(key)) PAGE_KEYS.get(key)();
  else send(event.repeat ? "repeat" : "key", { key }, event.timeStamp);
});

addEventListener("pointerdown", (event) => (pressedAt = event.timeStamp));

// A teacher who moves the pointer is watching, so the steps that they let pass count as approved.
addEventListener("pointermove", (event) => {
  if (event.timeStamp - pointedAt < POINTER_MS) return;
  pointedAt = event.timeStamp;
  send("pointer");
});

addEventListener("click", (event) => {
  const target = event.target.closest("button, select, summary, [data-robot], [data-search], [data-enlarge], [data-lesson], [data-option], [data-choose], input[type=range], input[type=checkbox]");
  if (!target || target.matches("select")) return;
  const { key, command, robot, decision, tab, search: wanted, zoom: wheel, enlarge, lesson, draft: fields, unsay, option, of, choose, relabel, choice } = target.dataset;
  // After a click, Enter must accept the suggestion rather than press the same button again.
  if (event.detail) target.blur();
  if (key) send(command && event.detail > 1 ? "double" : "key", { key }, event.detail ? pressedAt : event.timeStamp);
  else if (option) send("value", { id: of, value: option }, event.detail ? pressedAt : event.timeStamp);
  else if (relabel) send("relabel", { id: relabel, action: choice });
  else if (choose) send("dial", { id: choose });
  else if (target.id === "amend") send("amend", { id: screen.lesson.id }), showTab(TEACH);
  else if (robot) send("select", { robot });
  else if (decision) send("recall", { decision });
  else if (tab) showTab(tab);
  else if (wanted) (byId("filter").value = wanted), showTab("demonstrations");
  else if (wheel) zoom(byId("scene"), wheel), receive({});
  else if (enlarge) byId(enlarge).classList.toggle("enlarged"), receive({});
  else if (lesson) send("open", { id: lesson === screen.lesson?.id ? "" : lesson });
  else if (fields) loadDraft(JSON.parse(fields)), showTab("stated");
  else if (unsay) event.detail < 2 && send("unsay", { id: unsay });
  else if (target.id === "more") send("more");
});

addEventListener("change", ({ target }) => {
  const { setting: key } = target.dataset;
  const robot = target.closest("#robot-settings") ? byId("robot-name").textContent : "";
  if (key) send("set", { robot, key, value: String(target.type === "checkbox" ? target.checked : target.value) });
  if (target.closest("#map-axes")) send("map", mapAxes());
  if (target.id === "teacher") rename(target.value.trim());
  // A menu gives the keys back once it has been used.
  if (target.matches("select, #teacher")) target.blur();
});

byId("filter").addEventListener("input", search);
// A setting must go to the robot that was shown when the teacher reached for it.
byId("robot-settings").addEventListener("focusin", () => send("stay"));
reportGamepad(send);
watchValues(send);
watchPointing(send, () => receive({}));
watchDraft(send);
byId("lesson-choice").addEventListener("keydown", ({ key, target }) => key === "Enter" && send("relabel", { id: screen.lesson.id, action: target.value }));
addEventListener("blur", () => send("leave"));
document.addEventListener("visibilitychange", () => send("leave"));
for (const scene of document.querySelectorAll(".scene")) {
  scene.addEventListener("wheel", (event) => (event.preventDefault(), zoom(scene, event.deltaY), receive({})));
}
const resized = new ResizeObserver(() => receive({ trend: screen.trend, map: screen.map }));
for (const id of ["stage", "projections", "map", "lesson"]) resized.observe(byId(id));
