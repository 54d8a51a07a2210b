// The selected robot: why it asks, its actions, what it senses, and its recent decisions.
import { breakable, byId, html, percent, setAttributes, setOptions, setText, setValue, show, syncList } from "./dom.js";

function drawActions({ actions, ready }) {
  setAttributes(byId("actions"), { "data-ready": ready });
  syncList(byId("actions"), actions, (action) => `${action.key} ${action.name} ${action.about}`,
    (action) => html("button", { "data-key": action.key }, html("kbd", { class: action.cap.length > 2 ? "long" : "" }, action.cap), html("span", {}, action.name), html("small", {}, action.about), html("em")),
    (button, { note, barred, cap, button: control }) => {
      setText(button.firstChild, control ? `${cap}\n${control}` : cap);
      // Not `disabled`, which would drop the keyboard's focus between two requests.
      setAttributes(button, { "aria-disabled": !ready, class: barred ? "barred" : note ? "marked" : "" });
      setText(button.lastChild, note);
    });
}

function drawSenses({ senses: { title, columns, rows, lessons, old } }) {
  const cells = (row, tag, texts) =>
    syncList(row, texts, (_, column) => column, () => html(tag), (cell, text, column) => {
      setText(cell, text);
      cell.classList.toggle("same", column > 1 && text === texts[1]);
    });
  const table = byId("readings");
  byId("senses").hidden = !rows.length;
  byId("senses").classList.toggle("old", old);
  setText(byId("senses-title"), title);
  // Each near lesson opens in the list, where it can be changed.
  syncList(table.tHead, [columns], () => `${lessons} ${columns}`, () =>
    html("tr", {}, html("th"), html("th", {}, columns[0]),
      ...lessons.map((id, rank) => html("th", {}, html("button", { "data-search": `id:${id}`, title: "Show this lesson" }, breakable(columns[rank + 1]))))));
  show(table, rows.some(({ listed }) => !listed));
  syncList(table.tBodies[0], rows.filter(({ listed }) => !listed), ({ name }) => name, () => html("tr"), (row, { name, texts, deciding }) => {
    row.classList.toggle("deciding", deciding);
    cells(row, "td", [name, ...texts]);
  });
}

function drawObjects({ objects, values }) {
  const row = (tag, texts) => html("tr", {}, ...texts.map((text) => html(tag, {}, text)));
  syncList(byId("objects"), objects, ({ name }) => name,
    ({ columns }) => html("div", {}, html("table", {}, html("caption"), html("thead", {}, row("th", columns)), html("tbody"))),
    (box, { id, name, rows, deciding }) => {
      const table = box.firstChild;
      // If an answer can name an object, a click on its row chooses it.
      const dials = values.rows.filter(({ of }) => of === id);
      const dial = dials.find(({ current }) => current) ?? dials[0];
      table.classList.toggle("choosing", Boolean(dial));
      setText(table.caption, `${name}: ${rows.length || "none"}${rows.length > 1 ? ", the nearest first" : ""}`);
      syncList(table.tBodies[0], rows, (_, index) => index, (texts) => row("td", texts), (line, texts, index) => {
        if (dial) setAttributes(line, { "data-option": index, "data-of": dial.id, "aria-selected": index === dial.value });
        texts.forEach((text, column) => setText(line.children[column], text));
        if (index === deciding && !line.className) box.scrollTop = line.offsetTop - box.clientHeight / 2;
        line.className = index === deciding ? "deciding" : "";
      });
    });
}

function drawMeanings({ meanings }) {
  show(byId("meant"), meanings);
  if (!meanings) return;
  const { id, title, rows } = meanings;
  setText(byId("meant-title"), title);
  syncList(byId("meanings"), rows, ({ choice }) => `${id} ${choice}`,
    ({ words, choice }) => html("button", { "data-relabel": id, "data-choice": choice, title: "Take it to mean this" }, words),
    (button, { is_taken: isTaken }) => setAttributes(button, { "aria-pressed": isTaken }));
}

function drawDecisions({ decisions }) {
  byId("past").hidden = !decisions.length;
  syncList(byId("decisions"), decisions, ({ id }) => id,
    ({ id }) => html("li", {}, html("button", { "data-decision": id }, ...["name", "faint", "figure"].map((name) => html("span", { class: name })))),
    ({ firstChild: button }, { action, chooser, ago, current }) => {
      if (current && button.getAttribute("aria-current") !== "true") button.scrollIntoView({ block: "nearest" });
      setAttributes(button, { "aria-current": current });
      [action, chooser, ago].forEach((text, index) => setText(button.children[index], text));
    });
}

function drawSettings({ robot, decisions, settings }) {
  byId("robot-settings").hidden = !robot || decisions.length > 0;
  if (!robot) return;
  setOptions(byId("phase"), settings.phases);
  setValue(byId("phase"), robot.phase);
  setValue(byId("autonomy"), robot.autonomy);
  setText(byId("autonomy-value"), percent(byId("autonomy").value));
  setText(byId("robot-figures"), robot.figures);
}

// A text keeps the most room that it has needed, so that the buttons below it do not move from question to question.
function keepRoom(node) {
  if (node.roomFor !== innerWidth) node.style.minHeight = "";
  node.roomFor = innerWidth;
  node.style.minHeight = `${node.getBoundingClientRect().height}px`;
}

export function drawRobot(screen) {
  const { name = "Waiting for robots", status = "", why = "", because = "", held = "" } = screen.robot ?? {};
  setText(byId("robot-name"), name);
  setText(byId("robot-status"), status);
  setAttributes(byId("robot-status"), { class: `tag ${{ correcting: "past", "spot check": "past", asking: "asking", "live driving": "asking" }[status] ?? ""}` });
  setText(byId("why"), why);
  keepRoom(byId("why"));
  setText(byId("held"), held);
  setText(byId("because"), because);
  setText(byId("gamepad"), screen.gamepad);
  byId("tools").hidden = !screen.robot;
  for (const draw of [drawActions, drawMeanings, drawDecisions, drawSenses, drawObjects, drawSettings]) draw(screen);
}
