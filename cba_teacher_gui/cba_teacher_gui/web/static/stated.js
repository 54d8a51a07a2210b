// The rules and definitions that a teacher states. A draft is tried on the lessons as it is typed.
import { byId, html, setAttributes, setOptions, setText, syncList } from "./dom.js";

let replaces = "";
let sent = false; // the draft has been sent, and not touched since
let accepted = 0; // how many drafts the seat has had accepted

export const draft = () => ({ kind: byId("draft-kind").value, subject: byId("draft-subject").value, text: byId("draft-text").value, replaces });

export function loadDraft({ kind = "do", subject = "", text = "", replaces: ref = "" }) {
  [byId("draft-kind").value, byId("draft-subject").value, byId("draft-text").value, replaces, sent] = [kind, subject, text, ref, false];
}

export const draftButton = (label, fields) => html("button", { "data-draft": JSON.stringify(fields) }, label);

export function drawStated({ statements }, send) {
  if (!statements) return;
  const { rows, actions, samples, names, preview, stated } = statements;
  // What is typed once a draft has been sent is a new statement.
  if (stated > accepted) loadDraft(sent ? {} : { ...draft(), replaces: "" }), send("draft", draft());
  accepted = stated;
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
      : [html("small", { class: "faint" }, "in the session file")])),
  (item, { draft: fields }) => setAttributes(item, { "aria-current": Boolean(replaces) && fields.replaces === replaces }));
}

export function watchDraft(send) {
  const say = () => byId("say").disabled || ((sent = true), send("say", draft()));
  byId("draft").addEventListener("input", () => ((sent = false), send("draft", draft())));
  byId("say").addEventListener("click", ({ detail }) => detail < 2 && say());
  byId("draft-clear").addEventListener("click", () => (loadDraft({}), send("draft", draft())));
}
