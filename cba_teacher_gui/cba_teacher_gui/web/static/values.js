// The values of an action: a slider for each, and a stick for the mouse or a finger.
import { byId, html, setAttributes, setText, show, syncList } from "./dom.js";
import { holdStick } from "./gamepad.js";

export function drawValues({ values: { rows } }) {
  show(byId("values"), rows.length);
  show(byId("next-value"), rows.length > 1);
  syncList(byId("dials"), rows, ({ id }) => id,
    ({ id, name, low, high, step, leftward }) => html("label", {}, html("span", {}, name), html("output"),
      html("input", { type: "range", min: low, max: high, step, dir: leftward ? "rtl" : "ltr", "data-dial": id, tabindex: -1 })),
    (label, { text, value, current }) => {
      const [, output, slider] = label.children;
      setAttributes(label, { class: current ? "current" : "" });
      setText(output, text);
      if (!slider.matches(":active")) slider.value = value;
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
