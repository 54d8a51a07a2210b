// What the teacher is looking at, and whether it has been on screen long enough for a key to mean it.

const SEEN_MS = 250;
// When a request vanishes by itself, a finger may already be on its way to answer it.
const SURPRISE_MS = 700;

export class Seat {
  robot = "";
  stay = false; // the teacher chose this robot, so the queue does not draw them away
  past = null; // while correcting: { decisions, index }
  answered = new Set();
  #shown = null;
  #readyAt = 0;
  #expected = false;

  constructor(state) {
    this.state = state;
  }

  get waiting() {
    return this.state.queue.items.filter((item) => !this.answered.has(item.id));
  }

  get member() {
    return this.state.fleet.robots.find((robot) => robot.name === this.robot);
  }

  get request() {
    return this.waiting.find((item) => item.robot === this.robot);
  }

  // The request or past decision that an action key would label.
  get subject() {
    return this.past ? this.past.decisions[this.past.index] : this.request;
  }

  // The robot's own stop holds it, although the session is running.
  get held() {
    return this.member?.activity === "held" && !this.state.control.hold;
  }

  get task() {
    const tasks = this.state.session.tasks;
    const policy = (this.subject ?? this.member)?.policy;
    return Object.hasOwn(tasks, policy) ? tasks[policy] : undefined;
  }

  // Keeps a request until it is closed, however the queue is reordered around it.
  follow() {
    const open = new Set(this.state.queue.items.map((item) => item.id));
    this.answered = new Set([...this.answered].filter((id) => open.has(id)));
    if (this.past || this.request || (this.stay && this.member)) return;
    this.stay = false;
    this.robot = this.waiting[0]?.robot ?? this.member?.name ?? this.state.fleet.robots[0]?.name ?? "";
  }

  select(robot, stay = true) {
    Object.assign(this, { robot, stay, past: null });
    this.#expected = true;
  }

  backToQueue() {
    this.select(this.waiting[0]?.robot ?? this.robot, false);
  }

  step(by) {
    if (this.past) return this.recall(this.past.decisions, this.past.index + by);
    const names = this.state.fleet.robots.map((robot) => robot.name);
    if (names.length) this.select(names.at((names.indexOf(this.robot) + by) % names.length));
  }

  recall(decisions, index) {
    this.past = { decisions, index: Math.max(0, Math.min(index, decisions.length - 1)) };
    this.#expected = true;
  }

  markAnswered(request) {
    this.answered.add(request.id);
    this.stay &&= this.member?.phase === "teleoperation";
    this.#expected = true;
  }

  drawn(now) {
    const subject = this.state.connected ? (this.subject ?? null) : null;
    if (subject?.id !== this.#shown?.id) {
      const surprise = this.#shown && !this.#expected;
      this.#readyAt = Math.max(this.#readyAt, now + (surprise ? SURPRISE_MS : SEEN_MS));
    }
    this.#shown = subject;
    this.#expected = false;
  }

  // What the teacher had seen at the moment of a key or a click, if it is still the subject.
  seen(moment) {
    return this.#shown && this.#shown.id === this.subject?.id && moment >= this.#readyAt ? this.#shown : null;
  }

  get readyAt() {
    return this.#readyAt;
  }
}
