// The standing demonstrations, to relabel and delete.
import { byId, html, setAttributes, setOptions, setText, setValue, show, syncList } from "./dom.js";
import { doubtText } from "./learned.js";
import { drawScene } from "./scene.js";
import { sceneOf } from "./stage.js";
import { mapOf, overlaid } from "./surroundings.js";

const table = byId("entries");
let newest = null;
let shown = null;
let aiming = false;

function makeRow({ id, number, robot, pictures }, send) {
  const menu = html("select", { "aria-label": `Action of lesson ${number}` });
  const remove = html("button", { "aria-label": `Delete lesson ${number}` }, "Delete");
  const shots = pictures.map((name) => html("img", { loading: "lazy", src: `pictures/${name}`, alt: "What it saw" }));
  menu.onchange = () => {
    send("relabel", { id, action: menu.value });
    menu.value = menu.stored; // until the store says otherwise
  };
  // The second click of a double click would land on the row that moves up.
  remove.onclick = (event) => event.detail < 2 && send("delete", { id });
  const about = html("span", { class: "about" }, html("span", { class: "time" }), ` ${robot} `, html("span", { class: "teacher faint" }), " ",
    html("span", { class: "tag asking conflict" }, "conflict"), " ", html("span", { class: "tag overruled" }, "overruled"));
  return html("li", { "data-lesson": id }, html("b", { class: "number" }, `#${number}`), menu, about, remove,
    html("p", { class: "values" }), html("p", { class: "state faint" }, ...shots, html("span"), html("span")));
}

function draw() {
  const { found, refused, search, more, rows, send } = newest;
  // No row moves under the pointer: new ones wait, and one that has gone keeps its place.
  const held = aiming && shown?.search === search && shown.rows.length > 0;
  const now = new Map(rows.map((row) => [row.id, row]));
  shown = { search, rows: held ? shown.rows.map((row) => now.get(row.id) ?? { ...row, gone: true }) : rows };
  setText(byId("found"), found);
  byId("found").classList.toggle("refused", refused);
  byId("more").hidden = !more;
  syncList(table, shown.rows, (lesson) => lesson.id, (lesson) => makeRow(lesson, send), (row, lesson) => {
    const menu = row.querySelector("select");
    setOptions(menu, lesson.actions);
    if (menu.stored !== lesson.action) menu.value = menu.stored = lesson.action;
    setText(row.querySelector(".time"), lesson.gone ? "gone" : lesson.time);
    setText(row.querySelector(".values"), lesson.values);
    setText(row.querySelector(".teacher"), lesson.teacher);
    show(row.querySelector(".conflict"), lesson.conflict);
    show(row.querySelector(".overruled"), lesson.overruled);
    const [readings, unlisted] = row.querySelectorAll(".state > span");
    syncList(readings, lesson.readings, (reading, index) => `${index} ${reading}`, ([title, text]) => html("span", {}, `${title}: `, html("b", {}, text), " "));
    setText(unlisted, lesson.unlisted ? `and ${lesson.unlisted} more` : "");
    row.inert = Boolean(lesson.gone);
  });
}

export function drawLessons(lessons, send) {
  // A search that finds one lesson opens it, and any other closes what was open.
  if (lessons.search !== newest?.search) send("open", { id: lessons.search && lessons.rows.length === 1 ? lessons.rows[0].id : "" });
  newest = { ...lessons, send };
  draw();
}

// The open lesson, as it was given.
export function drawLesson({ lesson, learned }) {
  show(byId("lesson"), lesson);
  for (const row of table.children) setAttributes(row, { "aria-current": row.listKey === lesson?.id });
  if (!lesson) return;
  const { id, robot, action, choice, can_point: canPoint, caption, surroundings, overruled, pictures, readings } = lesson;
  setText(byId("lesson-caption"), caption);
  const doubt = learned?.doubts?.find((one) => one.id === id && one.action === action);
  setText(byId("lesson-doubt"), overruled || (doubt ? doubtText(doubt) : ""));
  syncList(byId("lesson-readings"), readings, (reading, index) => `${index} ${reading}`, ([title, text]) => html("tr", {}, html("td", {}, title), html("td", {}, text)));
  show(byId("amend"), canPoint);
  show(byId("lesson-choice"), choice);
  setValue(byId("lesson-choice"), choice);
  show(byId("lesson-pictures"), pictures.length);
  syncList(byId("lesson-pictures"), pictures, (name) => name, (name) => html("img", { src: `pictures/${name}`, alt: "What it saw", "data-enlarge": "lesson" }));
  const scene = sceneOf(lesson.scene);
  const drawings = { "lesson-scene": overlaid(scene, robot, surroundings), "lesson-around": mapOf(scene, robot, surroundings) };
  show(byId("lesson-scene").parentNode, Object.values(drawings).some(Boolean) || pictures.length);
  for (const [id, drawing] of Object.entries(drawings)) show(byId(id), drawing);
  for (const [id, drawing] of Object.entries(drawings)) if (drawing) drawScene(byId(id), drawing, { selected: robot, still: true });
}

table.parentNode.addEventListener("pointerenter", () => (aiming = true));
table.parentNode.addEventListener("pointerleave", () => ((aiming = false), newest && draw()));
