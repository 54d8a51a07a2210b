// The socket to the console's server. It reconnects by itself, and never holds a command back for later.

const SILENCE_MS = 4000;
const RETRY_MS = 500;

export class Link {
  #socket = null;
  #silence = 0;
  #number = 0;
  #replies = new Map();

  constructor(onTopic) {
    this.onTopic = onTopic;
    this.#connect();
  }

  get open() {
    return this.#socket?.readyState === WebSocket.OPEN;
  }

  send(verb, fields = {}) {
    if (!this.open) return Promise.resolve({ accepted: false, message: "Not sent: there is no connection." });
    this.#socket.send(JSON.stringify({ number: ++this.#number, verb, ...fields }));
    return new Promise((resolve) => this.#replies.set(this.#number, resolve));
  }

  #connect() {
    const address = new URL("socket", location.href);
    address.protocol = address.protocol.replace("http", "ws");
    this.#socket = new WebSocket(address);
    this.#socket.onmessage = (event) => this.#receive(JSON.parse(event.data));
    this.#socket.onclose = () => this.#drop();
    this.#expectMessage();
  }

  #receive(message) {
    this.#expectMessage();
    if (message.topic) return this.onTopic(message.topic, message.data);
    this.#replies.get(message.number)?.(message);
    this.#replies.delete(message.number);
  }

  // A pulled cable closes nothing, so silence counts as a lost connection.
  #expectMessage() {
    clearTimeout(this.#silence);
    this.#silence = setTimeout(() => this.#drop(), SILENCE_MS);
  }

  #drop() {
    clearTimeout(this.#silence);
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.#socket = null;
    for (const resolve of this.#replies.values()) {
      resolve({ accepted: false, message: "The connection was lost before a reply came." });
    }
    this.#replies.clear();
    this.onTopic("connected", false);
    setTimeout(() => this.#connect(), RETRY_MS);
  }
}
