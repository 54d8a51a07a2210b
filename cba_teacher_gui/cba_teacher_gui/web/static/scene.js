// Draws a scene's shapes in SVG. Each keeps its element, so that the browser animates it between scenes.

import { setAttributes, setText, show, svg, syncList } from "./dom.js";
import { placeLabels } from "./labels.js";

const MARGIN = 14;
const CROWD = 12; // with more robots than this, only those with room around them are named, and the selected one stands out

function outline({ kind, length, width, points = [] }, scale) {
  const at = (x, index) => (index % 2 ? [] : `${(x * scale).toFixed(1)} ${(-points[index + 1] * scale).toFixed(1)}`);
  if (kind === "dots" || kind === "line") return points.flatMap(at).map((xy, n) => (kind === "dots" ? `M${xy}h0` : `${n ? "L" : "M"}${xy}`)).join("");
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

export const zoom = (root, wheel) => (root.magnified = Math.min(12, Math.max(1, (root.magnified ?? 1) * Math.exp(-wheel / 400))));

// What the selected robot senses, from where it stands.
function drawReadings(layer, readings, heading, scale) {
  syncList(layer, readings, (_, index) => index, () => svg("g", { class: "reading" }, svg("path"), svg("text")),
    ({ children: [path, text] }, [distance, bearing, opening, label]) => {
      const [reach, angle] = [distance * scale, heading + bearing];
      const d = opening ? outline({ kind: "wedge", length: distance, width: opening }, scale) : `M0 0H${reach}m0 -5v10`;
      setAttributes(path, { d, class: opening ? "sector" : "", transform: `rotate(${(-angle * 180) / Math.PI})` });
      const out = opening ? reach + 16 : reach;
      setAttributes(text, { x: out * Math.cos(angle), y: -out * Math.sin(angle) + (opening ? 0 : 16) });
      setText(text, label);
    });
}

// Where each action would take the robot, marked with its key. Small turns are told apart by a longer pointer.
function drawPreviews(layer, previews, actions, heading, scale) {
  const least = Object.values(previews).some(([, , turned]) => turned) ? 84 : 24;
  const toward = (length, angle) => [length * Math.cos(heading + angle), -length * Math.sin(heading + angle)];
  syncList(layer, actions.filter(({ name }) => Object.hasOwn(previews, name)), ({ name, cap }) => `${name} ${cap}`,
    ({ cap }) => svg("g", { class: "preview" }, svg("polyline"), svg("circle", { r: 9 }), svg("text", {}, cap)),
    ({ children: [line, circle, text] }, { name }) => {
      const [ahead, left, turned] = previews[name];
      const [far, bearing] = [Math.hypot(ahead, left) * scale, Math.atan2(left, ahead)];
      const [end, pointer] = [toward(far, bearing), toward(Math.max(0, least - far), turned ? turned + Math.PI * (ahead < 0) : bearing)];
      const [x, y] = [end[0] + pointer[0], end[1] + pointer[1]];
      setAttributes(line, { points: `0,0 ${end} ${x},${y}` });
      setAttributes(circle, { cx: x, cy: y });
      setAttributes(text, { x, y });
    });
}

// Where the values on screen would take the robot. An arrowhead shows which way it would then face.
function drawPath(line, path, heading, scale) {
  const at = (ahead, left) => [ahead * Math.cos(heading) - left * Math.sin(heading), -ahead * Math.sin(heading) - left * Math.cos(heading)];
  const points = path.map(([ahead, left]) => at(ahead * scale, left * scale));
  const [ahead, left, turned] = path.at(-1) ?? [];
  const beyond = (far, angle) => at(ahead * scale + far * Math.cos(turned + angle), left * scale + far * Math.sin(turned + angle));
  if (path.length) points.push(beyond(26, 0), beyond(18, 0.35), beyond(18, -0.35), beyond(26, 0));
  setAttributes(line, { points: points.join(" ") });
}

export function drawScene(root, scene, { selected, asking = new Set(), still, actions = [], path = [] }) {
  const { magnified = 1 } = root;
  const [left, bottom, right, top] = scene.bounds;
  const { width, height } = root.getBoundingClientRect();
  const scale = magnified * Math.max(1e-6, Math.min((width - 2 * MARGIN) / (right - left), (height - 2 * MARGIN) / (top - bottom)));
  const chosen = scene.shapes.find((shape) => shape.kind === "robot" && shape.robot === selected);
  // The closer the view, the more it centres on the selected robot.
  const centre = (middle, own) => (own ?? middle) + (middle - (own ?? middle)) / magnified;
  const across = (x) => width / 2 + (x - centre((left + right) / 2, chosen?.x)) * scale;
  const down = (y) => height / 2 - (y - centre((bottom + top) / 2, chosen?.y)) * scale;
  const robots = scene.shapes.filter((shape) => shape.kind === "robot" && shape.robot);
  const crowded = robots.length > CROWD;
  const rescaled = scale !== root.lastScale;
  root.lastScale = scale;
  const jump = still || rescaled ? 0 : (Math.max(right - left, top - bottom) * scale) / 8;
  if (!root.firstChild) root.append(svg("image", { preserveAspectRatio: "none" }), svg("g"), svg("g"), svg("g", { class: "outlook" }, svg("g"), svg("polyline", { class: "path" }), svg("g")));
  const [picture, world, overlay, outlook] = root.children;
  show(picture, scene.picture);
  root.classList.toggle("marked", Boolean(scene.marks));
  if (scene.picture) setAttributes(picture, { href: scene.picture, x: across(left), y: down(top), width: (right - left) * scale, height: (top - bottom) * scale });
  if (chosen) place(outlook, across(chosen.x), down(chosen.y), outlook.robot === selected ? jump : 0);
  outlook.robot = selected;
  drawReadings(outlook.firstChild, (chosen && scene.readings?.[selected]) || [], chosen?.angle, scale);
  drawPath(outlook.children[1], chosen ? path : [], chosen?.angle, scale);
  drawPreviews(outlook.lastChild, (chosen && (scene.own_previews?.[selected] ?? scene.previews)) || {}, actions, chosen?.angle, scale);

  const labels = [];
  syncList(world, scene.shapes, (shape) => `${shape.kind} ${shape.id}`,
    (shape) => svg("g", { class: `shape ${shape.kind}` }, svg("path"), svg("text")),
    (node, shape) => {
      const [path, text] = node.children;
      place(node, across(shape.x), down(shape.y), jump);
      turn(path, shape.angle);
      const ring = ["ring", "dots", "line"].includes(shape.kind);
      const paint = { fill: ring ? "none" : shape.color, stroke: ring ? shape.color : "none" };
      const faded = crowded && shape.kind === "robot" && shape !== chosen;
      setAttributes(path, { d: outline(shape, scale), opacity: shape.opacity * (faded ? 0.45 : 1), ...paint });
      setText(text, shape.kind === "robot" ? "" : shape.tag || shape.label);
      if (shape.tag) labels.push({ node: text, x: across(shape.x), y: down(shape.y), radius: (shape.length * scale) / 2 });
      const size = shape.kind === "text" ? Math.min(16, Math.max(11, shape.width * scale)) : 11;
      setAttributes(text, { "font-size": size, fill: shape.kind === "text" ? shape.color : "#1c2430" });
    });

  robots.sort((a, b) => (a.robot === selected) - (b.robot === selected));
  syncList(overlay, robots, (shape) => shape.id,
    () => svg("g", { class: "marker" }, svg("circle", { class: "halo" }), svg("path", { class: "nose" }), svg("text", { class: "name" }),
      svg("g", { class: "badge" }, svg("circle", { r: 8 }), svg("text", {}, "?"))),
    (node, shape) => {
      const [halo, nose, name, badge] = node.children;
      const radius = Math.max(10, (Math.hypot(shape.length, shape.width) * scale) / 2 + 3);
      place(node, across(shape.x), down(shape.y), jump);
      if (!still) node.dataset.robot = shape.robot;
      node.classList.toggle("selected", shape.robot === selected);
      node.classList.toggle("asking", asking.has(shape.robot));
      setAttributes(halo, { r: radius });
      // A picture may not show which way a robot faces.
      setAttributes(nose, { d: scene.marks === "poses" ? `M${radius - 2} -7l12 7l-12 7Z` : "", transform: `rotate(${(-shape.angle * 180) / Math.PI})` });
      // The name goes above a robot that has a neighbour just below it, or its previews.
      const covers = (other) => other.y < shape.y && Math.hypot(other.x - shape.x, other.y - shape.y) * scale < 2 * radius + 30;
      const above = shape === chosen ? Math.sin(shape.angle) < -0.3 : robots.some(covers);
      labels.unshift({ node: name, x: across(shape.x), y: down(shape.y), radius, above });
      const near = (other) => other !== shape && Math.hypot(other.x - shape.x, other.y - shape.y) * scale < 60;
      const roomy = !crowded || shape === chosen || !robots.some(near);
      setText(name, roomy ? shape.label || shape.robot : "");
      setAttributes(badge, { transform: roomy ? `translate(${radius * 0.7} ${-radius * 0.7})` : `scale(${Math.min(0.8, radius / 26)})` });
    });
  placeLabels(labels, { width, height });
}
