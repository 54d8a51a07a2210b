// The values of an action: a slider or a row of buttons for each, and a stick for the mouse or a finger.
import { byId, html, setAttributes, setText, show, syncList } from "./dom.js";
import { holdStick } from "./gamepad.js";

function makeDial({ id, name, low, high, step, leftward, ends, options }) {
  const control = options
    ? html("span", { class: "options", role: "group", "aria-label": name })
    : html("input", { type: "range", min: low, max: high, step, dir: leftward ? "rtl" : "ltr", "data-dial": id, tabindex: -1, "aria-label": name });
  const legend = ends ? html("small", { class: "ends faint" }, ...(leftward ? ends.toReversed() : ends).map((end) => html("span", {}, end))) : "";
  return html("div", { class: "dial" }, html("span", { "data-choose": id }, name), html("output"), control, legend);
}

export function drawValues({ values: { rows, stick }, pointing }) {
  show(byId("values"), rows.length);
  show(byId("next-value"), rows.length > 1);
  show(byId("stick"), stick);
  byId("values").classList.toggle("compact", Boolean(pointing));
  syncList(byId("dials"), rows, ({ id }) => id, makeDial, (dial, { id, text, value, current, options }) => {
    const [, output, control] = dial.children;
    dial.classList.toggle("current", current);
    setText(output, options?.length ? "" : text);
    if (!options) return control.matches(":active") || (control.value = value);
    syncList(control, options, (_, index) => index, () => html("button"), (button, words, index) => {
      setAttributes(button, { "data-option": index, "data-of": id, "aria-pressed": index === value });
      setText(button, words);
    });
  });
}

export function watchValues(send) {
  const stick = byId("stick");
  const place = (tilts) => {
    const [x, y] = tilts ?? [0, 0];
    Object.assign(stick.firstChild.style, { left: `${50 + 50 * x}%`, top: `${50 + 50 * y}%` });
    holdStick(tilts);
  };
  const follow = ({ clientX, clientY }) => {
    const { left, top, width, height } = stick.getBoundingClientRect();
    place([(clientX - left) / width, (clientY - top) / height].map((share) => Math.max(-1, Math.min(1, 2 * share - 1))));
  };
  stick.addEventListener("pointerdown", (event) => event.button === 0 && (stick.setPointerCapture(event.pointerId), follow(event)));
  stick.addEventListener("pointermove", (event) => stick.hasPointerCapture(event.pointerId) && follow(event));
  stick.addEventListener("lostpointercapture", () => place(null));
  addEventListener("blur", () => place(null));
  byId("dials").addEventListener("input", ({ target }) => send("value", { id: target.dataset.dial, value: target.value }));
}
