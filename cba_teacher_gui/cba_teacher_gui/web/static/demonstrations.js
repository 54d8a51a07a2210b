// The standing demonstrations, to filter, relabel and delete.

import { byId, clock, html, setOptions, setText, setValue, syncList } from "./dom.js";

export class Demonstrations {
  #busy = false;
  #stale = false;

  constructor(state, link, command) {
    Object.assign(this, { state, link, command });
    byId("filter").addEventListener("input", () => this.refresh());
  }

  async refresh() {
    if (byId("demonstrations").hidden) return;
    this.#stale = this.#busy;
    if (this.#busy) return;
    this.#busy = true;
    const reply = await this.link.send("demonstrations", { filter: byId("filter").value });
    this.#busy = false;
    if (reply.accepted) this.#draw(reply);
    if (this.#stale) this.refresh();
  }

  #draw({ entries, matching, total }) {
    const cut = entries.length < matching ? `newest ${entries.length} of ` : "";
    setText(byId("found"), cut + (matching < total ? `${matching} found in ${total}` : `${total} in all`));
    const described = entries.filter((entry) => entry.readings.length && this.state.session.tasks[entry.policy]);
    syncList(byId("entries"), described, (entry) => entry.ref, (entry) => this.#row(entry), (row, entry) => {
      setValue(row.querySelector("select"), entry.action);
      row.querySelector(".tag").hidden = !entry.conflict;
    });
  }

  #row(entry) {
    const task = this.state.session.tasks[entry.policy];
    const state = task.features.map(({ name }, index) => `${name} ${entry.readings[index]}`).join(" · ");
    const action = html("select", { "aria-label": `Action of ${entry.robot} at ${clock(entry.time)}` });
    const remove = html("button", { "aria-label": `Delete ${entry.robot} at ${clock(entry.time)}` }, "Delete");
    setOptions(action, task.actions.map(({ name }) => [name, name]));
    action.onchange = async () => {
      await this.command("relabel", { id: entry.ref, action: action.value });
      this.refresh();
    };
    // The second click of a double click would land on the row that moves up.
    remove.onclick = (event) => event.detail < 2 && this.command("undo", { id: entry.ref });
    const kind = entry.kind === "correction" ? " (correction)" : "";
    return html("tr", {}, html("td", {}, clock(entry.time)),
      html("td", {}, entry.robot + kind, " ", html("span", { class: "tag asking" }, "conflict")),
      html("td", {}, action), html("td", { class: "state faint", title: state }, state), html("td", {}, remove));
  }
}
