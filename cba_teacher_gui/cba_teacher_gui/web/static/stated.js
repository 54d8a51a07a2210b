// The rules and definitions that a teacher states. A draft is tried on the lessons as it is typed.
import { byId, html, setAttributes, setOptions, setText, setValue, syncList } from "./dom.js";
import { sentence, showNumbers } from "./sentence.js";

let replaces = "";
let was = ""; // the expression of the statement that is replaced, as it stood when it was opened
let text = ""; // the expression, before any of its numbers were changed in its sentence
let numbers = null; // those of its sentence, once one has been changed
let sent = false; // the draft has been sent, and not touched since
let accepted = 0; // how many drafts the seat has had accepted

export const draft = () => ({ kind: byId("draft-kind").value, subject: byId("draft-subject").value, text, numbers: numbers ? JSON.stringify(numbers) : "", replaces, was });

export function loadDraft({ kind = "do", subject = "", text: expression = "", replaces: ref = "", was: old = "" }, changed = null) {
  [byId("draft-kind").value, byId("draft-subject").value, byId("draft-text").value] = [kind, subject, expression];
  [text, numbers, replaces, was, sent] = [expression, changed, ref, old, false];
}

export const draftButton = (label, fields) => html("button", { "data-draft": JSON.stringify(fields) }, label);

export function drawStated({ statements }, send) {
  if (!statements) return;
  const { rows, actions, samples, names, preview, stated } = statements;
  const typedIn = document.activeElement;
  // What is typed once a draft has been sent is a new statement.
  if (stated > accepted) (sent ? loadDraft({}) : (replaces = "")), send("draft", draft());
  accepted = stated;
  const { kind } = draft();
  setText(byId("draft-word"), kind === "define" ? "as" : "when");
  byId("draft-subject").placeholder = kind === "define" ? "a new name" : "an action";
  setOptions(byId("draft-actions"), ({ do: samples, adopt: samples, never: actions }[kind] ?? []).map((name) => [name, name]));
  setText(byId("say"), replaces ? "Change it" : "State it");
  byId("say").disabled = !preview?.sound;
  setText(byId("draft-names"), names);
  setText(byId("draft-preview"), preview?.text ?? "");
  byId("draft-preview").classList.toggle("refused", preview?.sound === false);
  syncList(byId("draft-lessons"), preview?.lessons ?? [], ({ id, text }) => id + text, ({ id, text }) =>
    html("li", {}, html("button", { "data-search": `id:${id}` }, text)));
  const change = (fields) => (changed) => (loadDraft(fields, changed), send("draft", draft()));
  syncList(byId("draft-sentence"), preview?.sentence ? [preview.sentence] : [], (words) => JSON.stringify(words), (words) =>
    sentence(words, (changed) => change(draft())(changed)), (node, words) => showNumbers(node, numbers ?? words.numbers));
  if (numbers && preview?.expression) setValue(byId("draft-text"), preview.expression);
  syncList(byId("statements"), rows, (row) => JSON.stringify(row), ({ sentence: words, fault, draft: fields }) =>
    html("li", {}, html("span", {}, sentence(words, fields.replaces && change(fields)), fault && ` Check this: ${fault}`), html("b", { class: "unsaved" }), ...(fields.replaces
      ? [draftButton("Edit", fields), html("button", { "data-unsay": fields.replaces }, "Take back")]
      : [html("small", { class: "faint" }, "in the session file")])),
  (item, { sentence: words, draft: fields }) => {
    const isOpen = Boolean(replaces) && fields.replaces === replaces;
    setAttributes(item, { "aria-current": isOpen });
    const typed = isOpen && text === fields.text && numbers;
    showNumbers(item.querySelector(".sentence"), typed || words.numbers);
    setText(item.querySelector(".unsaved"), typed && String(typed) !== String(words.numbers) ? "Not in force until you press Enter" : "");
  });
  // Keys that were meant for a number must not go to a robot once its box has gone.
  if (!typedIn.isConnected && typedIn.matches("input")) byId("draft-preview").focus();
}

export function watchDraft(send) {
  const say = () => byId("say").disabled || ((sent = true), send("say", draft()));
  byId("draft-text").addEventListener("input", ({ target }) => ([text, numbers] = [target.value, null]));
  byId("draft").addEventListener("input", () => ((sent = false), send("draft", draft())));
  byId("stated").addEventListener("keydown", ({ key, repeat, target }) => key === "Enter" && !repeat && target.matches(".sentence input") && numbers && !sent && ((sent = true), send("say", draft())));
  byId("say").addEventListener("click", ({ detail }) => detail < 2 && say());
  byId("draft-clear").addEventListener("click", () => (loadDraft({}), send("draft", draft())));
}
