// The policy's action over two features, with the lessons on it. A lesson opens in the list.
import { byId, html, setOptions, setText, svg } from "./dom.js";

const COLORS = ["#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#7f7f7f", "#bcbd22", "#17becf"];
const [LEFT, RIGHT, TOP, BOTTOM] = [84, 32, 8, 20];
const color = (action) => COLORS[action % COLORS.length];

export const mapAxes = () => ({ across: byId("map-across").value, up: byId("map-up").value });

export function drawMap(map) {
  const root = byId("map");
  const { width, height } = root.getBoundingClientRect();
  if (!map || !width) return;
  setText(byId("map-note"), map.problem ?? `Other features as ${map.robot} sensed them. Dots are all its lessons.`);
  root.replaceChildren();
  if (map.problem) return;
  const { across, up, cells, names, features, actions, lessons } = map;
  [byId("map-across"), byId("map-up")].forEach((menu, index) => (setOptions(menu, features), (menu.value = names[index])));
  const [wide, high] = [(width - LEFT - RIGHT) / across.values.length, (height - TOP - BOTTOM) / up.values.length];
  const x = (cell) => LEFT + (Number(cell) + 0.5) * wide;
  const y = (cell) => height - BOTTOM - (Number(cell) + 0.5) * high;
  const areas = actions.map(() => "");
  cells.forEach((row, at) => row.forEach((action, column) => (areas[action] += `M${x(column - 0.5)} ${y(at + 0.5)}h${wide}v${high}h${-wide}Z`)));
  root.append(
    ...areas.map((d, action) => svg("path", { d, fill: color(action), opacity: 0.3 }, svg("title", {}, actions[action]))),
    ...Object.entries(across.ticks).map(([cell, text]) => svg("text", { x: x(cell), y: height - 5, "text-anchor": "middle" }, text)),
    ...Object.entries(up.ticks).map(([cell, text]) => svg("text", { x: LEFT - 5, y: y(cell) + 4, "text-anchor": "end" }, text)),
    ...lessons.map(([id, action], index) =>
      svg("circle", { cx: x(across.lessons[index]), cy: y(up.lessons[index]), r: 4.5, fill: color(action), ...(id && { "data-search": `id:${id}` }) },
        svg("title", {}, actions[action]))),
  );
  // A narrow map has no room for every number along its foot.
  let taken = -Infinity;
  for (const label of root.querySelectorAll("text[text-anchor=middle]")) {
    const box = label.getBBox();
    if (box.x < taken) label.remove();
    else taken = box.x + box.width + 4;
  }
  byId("map-legend").replaceChildren(...actions.map((name, action) =>
    html("span", {}, svg("svg", { width: 10, height: 10 }, svg("circle", { cx: 5, cy: 5, r: 5, fill: color(action) })), ` ${name}`)));
}
