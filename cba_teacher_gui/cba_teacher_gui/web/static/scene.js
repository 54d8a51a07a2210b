// Draws a scene's shapes in SVG. Each keeps its element, so that the browser animates it between scenes.

import { setAttributes, setText, svg, syncList } from "./dom.js";

const MARGIN = 14;
const CROWD = 12; // with more robots than this, only the selected one is named

function outline({ kind, length, width }, scale) {
  const [l, w] = [(length * scale) / 2, (width * scale) / 2];
  if (kind === "rect") return `M${-l} ${-w}H${l}V${w}H${-l}Z`;
  if (kind === "circle" || kind === "ring") return `M${-l} 0a${l} ${l} 0 1 0 ${2 * l} 0a${l} ${l} 0 1 0 ${-2 * l} 0`;
  if (kind === "robot") {
    const [x, y] = [Math.max(l, 5), Math.max(w || l, 4)];
    const nose = x - Math.min(x, y) * 0.9;
    return `M${-x} ${-y}H${nose}L${x} 0L${nose} ${y}H${-x}Z`;
  }
  if (kind !== "wedge") return "";
  const half = Math.min(width, 6.28) / 2;
  const [x, y] = [2 * l * Math.cos(half), 2 * l * Math.sin(half)];
  return `M0 0L${x} ${-y}A${2 * l} ${2 * l} 0 ${half > Math.PI / 2 ? 1 : 0} 1 ${x} ${y}Z`;
}

function place(node, x, y, jump) {
  // A new episode, or a shape that wraps around, must not glide across the floor.
  node.classList.toggle("gliding", Math.hypot(x - node.lastX, y - node.lastY) < jump);
  Object.assign(node, { lastX: x, lastY: y });
  node.style.transform = `translate(${x}px, ${y}px)`;
}

function turn(node, angle) {
  const last = node.lastAngle ?? -angle;
  node.lastAngle = last + Math.atan2(Math.sin(-angle - last), Math.cos(-angle - last));
  node.style.transform = `rotate(${node.lastAngle}rad)`;
}

let magnified = 1;
export const zoom = (wheel) => (magnified = Math.min(12, Math.max(1, magnified * Math.exp(-wheel / 400))));

// Where each action would take the robot, marked with its key.
function drawPreviews(layer, robot, previews, actions, [x, y], scale) {
  const shown = robot ? actions.filter(({ name }) => name in previews) : [];
  syncList(layer, shown, ({ name }) => name, ({ cap }) => svg("g", { class: "preview" }, svg("line"), svg("circle", { r: 9 }), svg("text", {}, cap)),
    ({ children: [line, circle, text] }, { name }) => {
      const [ahead, left, turned] = previews[name];
      const angle = robot.angle + turned + Math.atan2(left, ahead);
      const reach = Math.max(58, Math.hypot(ahead, left) * scale);
      const [toX, toY] = [x + reach * Math.cos(angle), y - reach * Math.sin(angle)];
      setAttributes(line, { x1: x, y1: y, x2: toX, y2: toY });
      setAttributes(circle, { cx: toX, cy: toY });
      setAttributes(text, { x: toX, y: toY });
    });
}

export function drawScene(root, scene, { selected, asking, still, actions }) {
  const [left, bottom, right, top] = scene.bounds;
  const { width, height } = root.getBoundingClientRect();
  const scale = magnified * Math.max(1e-6, Math.min((width - 2 * MARGIN) / (right - left), (height - 2 * MARGIN) / (top - bottom)));
  const chosen = scene.shapes.find((shape) => shape.kind === "robot" && shape.robot === selected);
  // The closer the view, the more it centres on the selected robot.
  const centre = (middle, own) => (own ?? middle) + (middle - (own ?? middle)) / magnified;
  const across = (x) => width / 2 + (x - centre((left + right) / 2, chosen?.x)) * scale;
  const down = (y) => height / 2 - (y - centre((bottom + top) / 2, chosen?.y)) * scale;
  const jump = still ? 0 : (Math.max(right - left, top - bottom) * scale) / 8;
  if (!root.firstChild) root.append(svg("g"), svg("g"), svg("g"));
  const [world, previews, overlay] = root.children;
  drawPreviews(previews, chosen, scene.previews ?? {}, actions, chosen ? [across(chosen.x), down(chosen.y)] : [], scale);

  syncList(world, scene.shapes, (shape) => `${shape.kind} ${shape.id}`,
    (shape) => svg("g", { class: `shape ${shape.kind}` }, svg("path"), svg("text")),
    (node, shape) => {
      const [path, text] = node.children;
      place(node, across(shape.x), down(shape.y), jump);
      turn(path, shape.angle);
      const ring = shape.kind === "ring";
      const paint = { fill: ring ? "none" : shape.color, stroke: ring ? shape.color : "none" };
      setAttributes(path, { d: outline(shape, scale), opacity: shape.opacity, ...paint });
      setText(text, shape.kind === "robot" ? "" : shape.label);
      const size = shape.kind === "text" ? Math.min(16, Math.max(11, shape.width * scale)) : 11;
      setAttributes(text, { "font-size": size, fill: shape.kind === "text" ? shape.color : "#1c2430" });
    });

  const robots = scene.shapes.filter((shape) => shape.kind === "robot" && shape.robot);
  robots.sort((a, b) => (a.robot === selected) - (b.robot === selected));
  syncList(overlay, robots, (shape) => shape.id,
    () => svg("g", { class: "marker" }, svg("circle", { class: "halo" }), svg("text", { class: "name" }),
      svg("g", { class: "badge" }, svg("circle", { r: 8 }), svg("text", {}, "?"))),
    (node, shape) => {
      const [halo, name, badge] = node.children;
      const radius = Math.max(10, (Math.hypot(shape.length, shape.width) * scale) / 2 + 3);
      place(node, across(shape.x), down(shape.y), jump);
      node.dataset.robot = shape.robot;
      node.classList.toggle("selected", shape.robot === selected);
      node.classList.toggle("asking", asking.has(shape.robot));
      setAttributes(halo, { r: radius });
      // The name goes above a robot that has a neighbour just below it.
      const covers = (other) => other.y < shape.y && Math.hypot(other.x - shape.x, other.y - shape.y) * scale < 2 * radius + 30;
      setAttributes(name, { y: (radius + 11) * (robots.some(covers) ? -1 : 1) });
      setText(name, robots.length <= CROWD * magnified || shape.robot === selected ? shape.label || shape.robot : "");
      setAttributes(badge, { transform: `translate(${radius * 0.7} ${-radius * 0.7}) scale(${robots.length > CROWD ? 0.75 : 1})` });
    });
}
