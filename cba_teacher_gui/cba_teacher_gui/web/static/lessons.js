// The standing demonstrations, to relabel and delete.
import { byId, html, setOptions, setText, setValue, syncList } from "./dom.js";

function makeRow({ id, time, robot, actions, state }, send) {
  const menu = html("select", { "aria-label": `Action of ${robot} at ${time}` });
  const remove = html("button", { "aria-label": `Delete ${robot} at ${time}` }, "Delete");
  setOptions(menu, actions.map((name) => [name, name]));
  menu.onchange = () => send("relabel", { id, action: menu.value });
  // The second click of a double click would land on the row that moves up.
  remove.onclick = (event) => event.detail < 2 && send("delete", { id });
  return html("tr", {}, html("td", {}, time), html("td", {}, robot, " ", html("span", { class: "tag asking" }, "conflict")),
    html("td", {}, menu), html("td", { class: "state faint", title: state }, state), html("td", {}, remove));
}

export function drawLessons({ found, rows }, send) {
  setText(byId("found"), found);
  syncList(byId("entries"), rows, (lesson) => lesson.id, (lesson) => makeRow(lesson, send), (row, lesson) => {
    setValue(row.querySelector("select"), lesson.action);
    row.querySelector(".tag").hidden = !lesson.conflict;
  });
}
