// The socket to this page's seat. It reconnects by itself, and never holds a gesture back for later.
const SILENCE_MS = 4000;
const RETRY_MS = 500;

export class Link {
  #socket = null;
  #silence = 0;
  #refused = false;

  constructor(onOpen, onParts, onLost) {
    Object.assign(this, { onOpen, onParts, onLost });
    this.#connect();
  }

  send(gesture) {
    const open = this.#socket?.readyState === WebSocket.OPEN;
    if (open) this.#socket.send(JSON.stringify(gesture));
    return open;
  }

  #connect() {
    const address = new URL("socket", location.href);
    address.protocol = address.protocol.replace("http", "ws");
    this.#socket = new WebSocket(address);
    this.#socket.onmessage = (event) => (this.#expectMessage(), event.data !== "{}" && this.onParts(JSON.parse(event.data)));
    this.#socket.onopen = () => this.onOpen();
    this.#socket.onclose = () => this.#drop();
    this.#expectMessage();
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
    this.onLost(this.#refused);
    // A socket does not say why it was turned away.
    fetch(".", { method: "HEAD" }).then(({ status }) => (this.#refused = status === 401), () => (this.#refused = false));
    setTimeout(() => this.#connect(), RETRY_MS);
  }
}
