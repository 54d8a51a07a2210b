// The state from above and from the side, in which a click shows an object or a place. The seat says what it means.
import { byId, setAttributes, setText, show, svg, syncList } from "./dom.js";

const MARGIN = 22; // pixels round the bounds, which hold the scale
const HIT = 9; // pixels from a thing within which a click hits it
const ARM = 46; // pixels from a place to the handle that turns it
const AXES = "xyz";
const COLORS = ["#e8590c", "#2b8a3e", "#ae3ec9", "#0c8599", "#a67c00"];

const views = [{ id: "above", axes: [0, 1] }, { id: "side", axes: [0, 2] }];
let shown = null;
let extent = null; // it only grows, so that nothing moves under the pointer
let [magnified, centre] = [1, null];

function grow({ bounds, things, size }) {
  const key = JSON.stringify([bounds, size]);
  if (extent?.key !== key) [extent, magnified, centre] = [{ key, low: [], high: [] }, 1, null];
  // A thing far outside the bounds must not shrink the view. It is drawn at the edge.
  const room = bounds && 0.15 * Math.max(...bounds[0].map((low, axis) => bounds[1][axis] - low));
  const isNear = (at) => !bounds || at.every((x, axis) => !(x < bounds[0][axis] - room || x > bounds[1][axis] + room));
  const points = [...(bounds ?? []), ...things.map(({ at }) => at).filter(isNear)];
  for (const axis of [0, 1, 2]) {
    const along = points.filter((at) => axis < at.length).map((at) => at[axis]);
    if (!along.length) continue;
    const [low, high] = [Math.min(...along), Math.max(...along)];
    // With no bounds, room is left for the things that are yet to come.
    const spare = bounds ? 0 : 0.15 * Math.max(...[0, 1].map((a) => Math.max(...points.map((at) => at[a])) - Math.min(...points.map((at) => at[a]))), 0.5);
    if (!(low >= extent.low[axis])) extent.low[axis] = low - spare;
    if (!(high <= extent.high[axis])) extent.high[axis] = high + spare;
  }
}

const span = (axis) => Math.max((extent.high[axis] ?? 0) - (extent.low[axis] ?? 0), 1e-3);
const middle = (axis) => centre?.[axis] ?? ((extent.high[axis] ?? 0) + (extent.low[axis] ?? 0)) / 2;

// Both views have one scale. They stand one above the other or side by side, whichever makes that larger.
function arrange(hasSide) {
  const root = byId("projections");
  const { width, height } = root.getBoundingClientRect();
  const edge = 2 * MARGIN;
  const alone = Math.min((width - edge) / span(0), (height - edge) / span(1));
  const stacked = Math.min((width - edge) / span(0), (height - 2 * edge) / (span(1) + span(2)));
  const beside = Math.min((width - 2 * edge) / (span(0) + span(1)), (height - edge) / Math.max(span(1), span(2)));
  const isBeside = hasSide && beside > stacked;
  const scale = Math.max(1e-6, hasSide ? Math.max(stacked, beside) : alone);
  views[1].axes = [isBeside ? 1 : 0, 2];
  root.style.flexDirection = isBeside ? "row" : "column";
  for (const view of views) byId(view.id).parentNode.style.flexGrow = span(view.axes[isBeside ? 0 : 1]) * scale + edge;
  return scale * magnified;
}

function gridLines({ axes, scale, width, height, toScreen, toWorld }) {
  const rough = 55 / scale;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((one) => one >= rough);
  const [from, to] = [toWorld(0, height), toWorld(width, 0)];
  return [0, 1].flatMap((which) => {
    const lines = [];
    for (let count = Math.ceil(from[which] / step); count * step < to[which] && lines.length < 100; count++) {
      const at = toScreen({ [axes[0]]: count * step, [axes[1]]: count * step })[which];
      lines.push({ which, at, text: String(Number((count * step).toPrecision(6))) });
    }
    return lines;
  });
}

function drawGrid(layer, view) {
  syncList(layer, gridLines(view), (_, index) => index, () => svg("g", {}, svg("path"), svg("text")), ({ children: [path, label] }, { which, at, text }) => {
    setAttributes(path, { d: which ? `M0 ${at}H${view.width}` : `M${at} 0V${view.height}` });
    setAttributes(label, which ? { x: 3, y: at - 6, class: "start" } : { x: at, y: view.height - 7, class: "" });
    setText(label, which && (at < 34 || at > view.height - 14) ? "" : text);
  });
}

const move = (node, [x, y]) => setAttributes(node, { transform: `translate(${x.toFixed(1)} ${y.toFixed(1)})` });
const tip = (yaw, length) => [length * Math.cos(yaw), -length * Math.sin(yaw)];

function drawThings(layer, view, things) {
  const visible = things.filter(({ at }) => view.axes[1] < at.length);
  const points = visible.filter(({ role }) => role === "point");
  const taken = [];
  syncList(layer, visible, (_, index) => index, () => svg("g", {}, svg("circle", { class: "halo", r: 13 }), svg("path"), svg("text")), (node, thing) => {
    const [, path, label] = node.children;
    const { name, at, yaw, tints, role, chosen } = thing;
    const exact = view.toScreen(at);
    const [x, y] = [view.width, view.height].map((size, which) => Math.min(Math.max(exact[which], 0), size));
    const isBeyond = x !== exact[0] || y !== exact[1];
    const tint = tints.find((one) => CSS.supports("color", one)) ?? (role === "point" ? COLORS[points.indexOf(thing) % COLORS.length] : "#46505c");
    const body = role === "body" ? "M-7 -7h14v14h-14Z" : "M-7 0a7 7 0 1 0 14 0a7 7 0 1 0 -14 0";
    setAttributes(node, { class: `thing ${role} ${chosen ? "chosen" : ""} ${isBeyond ? "beyond" : ""}`, "data-thing": name, color: tint });
    setAttributes(path, { d: body + (yaw === null || view.id === "side" ? "" : `M0 0L${tip(yaw, 16)}`) });
    move(node, [x, y]);
    // Names go to the right of their things, and a line higher for each that is there already.
    let drop = 0;
    const wide = 7 * name.length + 12;
    while (taken.some(([left, top, right]) => x < right && left < x + wide && Math.abs(top - y - drop) < 13)) drop -= 13;
    taken.push([x, y + drop, x + wide]);
    const isFlipped = x + wide + 16 > view.width;
    setAttributes(label, { x: (chosen ? 14 : 10) * (isFlipped ? -1 : 1), y: y < 20 ? 11 : drop - 11, class: isFlipped ? "end" : "start" });
    setText(label, name);
  });
}

function drawPlace(node, view, place) {
  show(node, place);
  if (!place) return;
  const [x, y] = view.toScreen(place.at);
  const [guides, ring, , arm, handle] = node.children;
  const turns = place.yaw !== null && view.id === "above";
  move(node, [x, y]);
  setAttributes(guides, { d: `M${-x} 0h${view.width}M0 ${-y}v${view.height}` });
  setAttributes(ring, { r: Math.max(place.tolerance * view.scale, 9) });
  [arm, handle].forEach((part) => show(part, turns));
  if (!turns) return;
  const [cx, cy] = tip(place.yaw, ARM);
  setAttributes(arm, { d: `M0 0L${cx} ${cy}` });
  setAttributes(handle, { cx, cy });
}

function build(root) {
  const mark = (name, text) => svg("g", { class: name }, svg("circle", { r: 7 }), svg("text", { y: 19 }, text));
  root.append(svg("rect", { class: "bounds" }), svg("g", { class: "grid" }), mark("suggested", "suggested"), svg("g"), mark("here", "now"),
    svg("g", { class: "place" }, svg("path", { class: "guides" }), svg("circle", { class: "ring" }), svg("path", { d: "M-5 0h10M0 -5v10" }), svg("path"),
      svg("circle", { class: "handle", r: 7 }, svg("title", {}, "Drag to turn it"))));
}

function drawView(view, scale) {
  const root = byId(view.id);
  const { width, height } = root.getBoundingClientRect();
  const [across, up] = view.axes;
  const toScreen = (at) => [width / 2 + (at[across] - middle(across)) * scale, height / 2 - (at[up] - middle(up)) * scale];
  const toWorld = (x, y) => [middle(across) + (x - width / 2) / scale, middle(up) - (y - height / 2) / scale];
  Object.assign(view, { scale, width, height, toScreen, toWorld });
  if (!root.firstChild) build(root);
  const [box, grid, suggested, things, here, place] = root.children;
  const [[left, bottom], [right, top]] = shown.bounds?.map(toScreen) ?? [[0, height], [width, 0]];
  setAttributes(box, { x: left, y: top, width: right - left, height: bottom - top });
  setText(root.previousElementSibling.lastChild, ` ${AXES[across]} → ${AXES[up]} ↑${shown.unit && ` in ${shown.unit}`}`);
  drawGrid(grid, view);
  drawThings(things, view, shown.things);
  for (const [node, at] of [[suggested, shown.suggested], [here, shown.here]]) show(node, at), at && move(node, toScreen(at));
  drawPlace(place, view, shown.place);
}

export function drawPointing({ pointing, past_caption: recorded }) {
  shown = pointing;
  show(byId("pointing"), pointing);
  if (!pointing) return;
  // The height of an object is seldom what tells it from another.
  const hasSide = pointing.size === 3 && pointing.bounds !== null;
  byId("pointing").classList.toggle("past", Boolean(recorded));
  byId("pointing").classList.toggle("open", pointing.open);
  setText(byId("pointing-hint"), [recorded && `${recorded}.`, pointing.hint].filter(Boolean).join(" ") || "What it sensed at its last step");
  setText(byId("place-words"), pointing.words);
  show(byId("side").parentNode, hasSide);
  grow(pointing);
  const scale = arrange(hasSide);
  for (const view of views.slice(0, 1 + hasSide)) drawView(view, scale);
}

// The point `about`, by axis, stays where it is on screen.
function magnify(wheel, about) {
  const before = magnified;
  magnified = Math.min(40, Math.max(1, magnified * Math.exp(-wheel / 400)));
  centre = magnified === 1 ? null : [0, 1, 2].map((axis) => (about[axis] === undefined ? middle(axis) : about[axis] + ((middle(axis) - about[axis]) * before) / magnified));
}

export function watchPointing(send, redraw) {
  for (const view of views) {
    const root = byId(view.id);
    let [began, isTurning, newest] = [0, false, null];
    const worldAt = ({ clientX, clientY }) => {
      const { left, top } = root.getBoundingClientRect();
      const [across, up] = view.toWorld(clientX - left, clientY - top);
      return { [view.axes[0]]: across, [view.axes[1]]: up };
    };
    const point = (event) => {
      const at = worldAt(event);
      const turn = isTurning && shown.place ? String(Math.atan2(at[1] - shown.place.at[1], at[0] - shown.place.at[0])) : "";
      const coordinates = [0, 1, 2].map((axis) => (isTurning ? "-" : (at[axis]?.toFixed(Math.max(0, Math.ceil(Math.log10(view.scale)))) ?? "-")));
      send("point", { at: coordinates.join(" "), near: String(event.shiftKey ? 0 : HIT / view.scale), turn }, began);
    };
    root.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      [began, isTurning] = [event.timeStamp, event.target.matches(".handle")];
      // Only a place can be dragged. After an object, the rest of the drag would move the place.
      if (shown.drags) root.setPointerCapture(event.pointerId);
      point(event);
    });
    root.addEventListener("pointermove", (event) => {
      if (!root.hasPointerCapture(event.pointerId)) return;
      if (!newest) requestAnimationFrame(() => (point(newest), (newest = null)));
      newest = event;
    });
    root.addEventListener("wheel", (event) => (event.preventDefault(), magnify(event.deltaY, worldAt(event)), redraw()));
  }
  for (const button of document.querySelectorAll("[data-magnify]")) {
    button.addEventListener("click", () => (magnify(Number(button.dataset.magnify), shown.place?.at ?? []), redraw()));
  }
}
