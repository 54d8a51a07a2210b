// Autonomy and waiting over the session's time.

import { byId, clock, duration, percent, setText, svg } from "./dom.js";

const [LEFT, RIGHT, TOP, BOTTOM] = [44, 10, 8, 20];

function drawChart(root, start, points, ceiling, format) {
  const { width, height } = root.getBoundingClientRect();
  if (!width) return;
  const end = Math.max(points.at(-1)?.[0] ?? 0, start + 30);
  const across = (time) => LEFT + ((time - start) / (end - start)) * (width - LEFT - RIGHT);
  const down = (value) => height - BOTTOM - (value / ceiling) * (height - TOP - BOTTOM);
  const line = points.map(([time, value]) => `${across(time)},${down(value)}`).join(" ");
  const floor = (point) => `${across(point?.[0] ?? start)},${down(0)}`;
  root.replaceChildren(
    ...[0, ceiling / 2, ceiling].flatMap((value) => [
      svg("line", { x1: LEFT, x2: width - RIGHT, y1: down(value), y2: down(value) }),
      svg("text", { x: LEFT - 6, y: down(value) + 4, "text-anchor": "end" }, format(value)),
    ]),
    svg("text", { x: LEFT, y: height - 4 }, clock(start)),
    svg("text", { x: width - RIGHT, y: height - 4, "text-anchor": "end" }, clock(end)),
    svg("polygon", { points: `${floor(points[0])} ${line} ${floor(points.at(-1))}` }),
    svg("polyline", { points: line }),
  );
}

export function drawCharts(trend) {
  const autonomy = trend.filter((point) => point[1] !== null).map(([time, share]) => [time, share]);
  const waits = trend.map(([time, , wait]) => [time, wait]);
  const longest = Math.max(1, ...waits.map(([, wait]) => wait));
  const start = trend[0]?.[0] ?? 0;
  const unit = longest < 80 ? 10 : 240;
  drawChart(byId("autonomy-chart"), start, autonomy, 1, percent);
  drawChart(byId("wait-chart"), start, waits, Math.ceil(longest / unit) * unit, duration);
  setText(byId("autonomy-now"), autonomy.length ? percent(autonomy.at(-1)[1]) : "–");
  setText(byId("wait-now"), waits.length ? duration(waits.at(-1)[1]) : "–");
}
