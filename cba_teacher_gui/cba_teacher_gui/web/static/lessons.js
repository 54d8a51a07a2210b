// The standing demonstrations, to relabel and delete.
import { byId, html, setOptions, setText, syncList } from "./dom.js";

const table = byId("entries");
let newest = null;
let shown = null;
let aiming = false;

function makeRow({ id, robot, actions, state, teacher, pictures }, send) {
  const menu = html("select", { "aria-label": `Action of ${robot}` });
  const remove = html("button", { "aria-label": `Delete this lesson of ${robot}` }, "Delete");
  const shots = pictures.map((name) => html("img", { loading: "lazy", src: `pictures/${name}`, alt: "What it saw" }));
  setOptions(menu, actions.map((name) => [name, name]));
  menu.onchange = () => {
    send("relabel", { id, action: menu.value });
    menu.value = menu.stored; // until the store says otherwise
  };
  // The second click of a double click would land on the row that moves up.
  remove.onclick = (event) => event.detail < 2 && send("delete", { id });
  return html("tr", {}, html("td"), html("td", {}, robot, " ", html("span", { class: "tag asking" }, "conflict"), html("div", { class: "faint" }, teacher)),
    html("td", {}, menu), html("td", { class: "state faint" }, ...shots, state), html("td", {}, remove));
}

function draw() {
  const { found, search, more, rows, send } = newest;
  // No row moves under the pointer: new ones wait, and one that has gone keeps its place.
  const held = aiming && shown?.search === search && shown.rows.length > 0;
  const now = new Map(rows.map((row) => [row.id, row]));
  shown = { search, rows: held ? shown.rows.map((row) => now.get(row.id) ?? { ...row, gone: true }) : rows };
  setText(byId("found"), found);
  byId("more").hidden = !more;
  syncList(table, shown.rows, (lesson) => lesson.id, (lesson) => makeRow(lesson, send), (row, lesson) => {
    const menu = row.querySelector("select");
    if (menu.stored !== lesson.action) menu.value = menu.stored = lesson.action;
    setText(row.firstChild, lesson.gone ? "gone" : lesson.time);
    row.querySelector(".tag").hidden = !lesson.conflict;
    row.inert = Boolean(lesson.gone);
  });
}

export function drawLessons(lessons, send) {
  newest = { ...lessons, send };
  draw();
}

table.parentNode.addEventListener("pointerenter", () => (aiming = true));
table.parentNode.addEventListener("pointerleave", () => ((aiming = false), newest && draw()));
