// The rules and definitions that a teacher states. A draft is tried on the lessons as it is typed.
import { byId, html, setOptions, setText, syncList } from "./dom.js";

let replaces = "";
let said = null; // the statements when the draft was sent; it is cleared once they have changed

export const draft = () => ({ kind: byId("draft-kind").value, subject: byId("draft-subject").value, text: byId("draft-text").value, replaces });

export function loadDraft({ kind = "do", subject = "", text = "", replaces: ref = "" }) {
  [byId("draft-kind").value, byId("draft-subject").value, byId("draft-text").value, replaces, said] = [kind, subject, text, ref, null];
}

export const draftButton = (label, fields) => html("button", { "data-draft": JSON.stringify(fields) }, label);

export function drawStated({ statements }, send) {
  if (!statements) return;
  const { rows, actions, samples, names, preview } = statements;
  if (said !== null && said !== JSON.stringify(rows)) loadDraft({}), send("draft", draft());
  const { kind } = draft();
  setText(byId("draft-word"), kind === "define" ? "as" : "when");
  byId("draft-subject").placeholder = kind === "define" ? "a new name" : "an action";
  setOptions(byId("draft-actions"), ({ do: samples, never: actions }[kind] ?? []).map((name) => [name, name]));
  setText(byId("say"), replaces ? "Change it" : "State it");
  byId("say").disabled = !preview?.sound;
  setText(byId("draft-names"), `You can use: ${names}`);
  setText(byId("draft-preview"), preview?.text ?? "");
  byId("draft-preview").classList.toggle("refused", preview?.sound === false);
  syncList(byId("draft-lessons"), preview?.lessons ?? [], ({ id, text }) => id + text, ({ id, text }) =>
    html("li", {}, html("button", { "data-search": `id:${id}` }, text)));
  syncList(byId("statements"), rows, (row) => JSON.stringify(row), ({ text, draft: fields }) =>
    html("li", {}, html("span", {}, text), ...(fields.replaces
      ? [draftButton("Edit", fields), html("button", { "data-unsay": fields.replaces }, "Take back")]
      : [html("small", { class: "faint" }, "in the session file")])));
}

export function watchDraft(send, screen) {
  const say = () => byId("say").disabled || ((said = JSON.stringify(screen.statements.rows)), send("say", draft()));
  byId("draft").addEventListener("input", () => ((said = null), send("draft", draft())));
  byId("say").addEventListener("click", ({ detail }) => detail < 2 && say());
  byId("draft-clear").addEventListener("click", () => (loadDraft({}), send("draft", draft())));
}
