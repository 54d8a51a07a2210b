// Reports the browser's gamepad, or the stick on the page, to the seat, which takes silence as every button released.
const POLL_MS = 20;
const REPEAT_MS = 100;

let [last, sentAt, timer] = ["", 0, 0];
let held = null; // the tilts of the stick on the page, while it is held
let send = null;

function report(mapping, buttons, tilts) {
  const axes = tilts.map((tilt) => tilt.toFixed(2)).join(" ");
  if (buttons + axes === last && performance.now() - sentAt < REPEAT_MS) return;
  [last, sentAt] = [buttons + axes, performance.now()];
  send("pad", { mapping, buttons, axes });
}

function poll() {
  // A page that is not in front is given a frozen state.
  if (!document.hasFocus()) return;
  const pad = [...navigator.getGamepads?.() ?? []].find((pad) => pad?.connected);
  const buttons = pad?.buttons.map(({ pressed }) => Number(pressed)) ?? [];
  // Holding the stick on the page is holding the dead man's button. A real pad's stop still counts.
  if (held) report("page", `0 ${pad?.mapping === "standard" ? buttons[1] : 0} 0 0 1`, held);
  else if (pad) report(pad.mapping, buttons.join(" "), pad.axes);
}

const start = () => (timer ||= setInterval(poll, POLL_MS));

export function holdStick(tilts) {
  // The seat takes only a press that it has seen begin.
  if (!tilts !== !held) (last = ""), report("page", "0", [0, 0]);
  held = tilts;
  start();
}

export function reportGamepad(sender) {
  send = sender;
  addEventListener("gamepadconnected", start);
}
