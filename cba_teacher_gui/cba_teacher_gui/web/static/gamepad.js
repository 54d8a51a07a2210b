// Reports the browser's gamepad to the seat, which takes silence as every button released.
const POLL_MS = 20;
const REPEAT_MS = 100;

export function reportGamepad(send) {
  let [last, sentAt, timer] = ["", 0, 0];

  function poll() {
    // A page that is not in front is given a frozen state.
    const pad = document.hasFocus() && [...navigator.getGamepads()].find((pad) => pad?.connected);
    if (!pad) return;
    const buttons = pad.buttons.map(({ pressed }) => Number(pressed)).join(" ");
    const axes = pad.axes.map((tilt) => tilt.toFixed(1)).join(" ");
    if (buttons + axes === last && performance.now() - sentAt < REPEAT_MS) return;
    [last, sentAt] = [buttons + axes, performance.now()];
    send("pad", { mapping: pad.mapping, buttons, axes });
  }

  addEventListener("gamepadconnected", () => (timer ||= setInterval(poll, POLL_MS)));
}
