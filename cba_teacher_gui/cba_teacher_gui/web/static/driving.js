// Real-time teleoperation: each step takes the key that was just pressed, or else the task's coast action.

const STEP_MS = 200;
const KEY_LIFE_MS = 600;

export class Driving {
  robot = "";
  #timer = 0;
  #request = "";
  #key = null;

  constructor(seat, answer) {
    this.seat = seat;
    this.answer = answer;
  }

  get possible() {
    const { seat } = this;
    const free = seat.state.connected && !seat.state.control.hold && !seat.past;
    return Boolean(free && seat.task?.coast && seat.member?.online && seat.member.phase === "teleoperation");
  }

  start() {
    this.robot = this.seat.robot;
    this.seat.select(this.robot);
  }

  stop() {
    clearTimeout(this.#timer);
    this.robot = this.#request = "";
    this.#key = null;
  }

  press(action) {
    this.#key = { action, until: performance.now() + KEY_LIFE_MS };
    this.update();
  }

  update() {
    if (!this.possible || this.robot !== this.seat.robot) return this.stop();
    const request = this.seat.request;
    if (!request) return;
    if (this.#key?.until > performance.now()) return this.#send(request, this.#key.action);
    if (request.id === this.#request) return;
    this.#request = request.id;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#send(request, this.seat.task.coast), STEP_MS);
  }

  #send(request, action) {
    clearTimeout(this.#timer);
    this.#key = null;
    if (this.seat.request?.id === request.id) this.answer(request, action);
  }
}
