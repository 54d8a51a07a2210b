// A short sound when a robot starts to ask. Browsers allow it only after the first key or click.

const QUIET_MS = 2000;

export class Chime {
  #audio = null;
  #heard = new Set();
  #last = -Infinity;

  constructor(checkbox) {
    this.checkbox = checkbox;
    checkbox.checked = localStorage.getItem("sound") !== "off";
    checkbox.addEventListener("change", () => localStorage.setItem("sound", checkbox.checked ? "on" : "off"));
    // After the event, so that the first answer does not wait for the sound card.
    for (const type of ["keyup", "click"]) addEventListener(type, () => setTimeout(() => (this.#audio ??= new AudioContext())));
  }

  hear(requests) {
    const fresh = requests.some((request) => request.reason !== "teleoperation" && !this.#heard.has(request.id));
    this.#heard = new Set(requests.map((request) => request.id));
    if (fresh && this.#audio && this.checkbox.checked && performance.now() - this.#last > QUIET_MS) this.#play();
  }

  #play() {
    this.#last = performance.now();
    const now = this.#audio.currentTime;
    const tone = new OscillatorNode(this.#audio, { frequency: 660 });
    const volume = new GainNode(this.#audio);
    tone.frequency.setValueAtTime(880, now + 0.08);
    volume.gain.setValueAtTime(0.12, now).exponentialRampToValueAtTime(0.001, now + 0.3);
    tone.connect(volume).connect(this.#audio.destination);
    tone.start();
    tone.stop(now + 0.3);
  }
}
