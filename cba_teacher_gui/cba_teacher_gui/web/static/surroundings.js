// Draws what the asking robot's features say is around it: over a picture in which it is marked, or else on a map.
const [INK, AIM, DECIDING, GRID] = ["#5b6675", "#e8590c", "#d6336c", "#e3e7ec"];
const LISTS = ["#0c8599", "#6b3fc4", "#2f9e44", "#a16207"];
const shape = (id, kind, fields) => ({ id, kind, x: 0, y: 0, length: 0, width: 0, angle: 0, opacity: 1, label: "", robot: "", ...fields });

function thingsAround({ x, y }, turn, { things, centred }, size, isNamed) {
  const groups = [...new Set(things.filter(({ aim }) => !aim).map(({ group }) => group))];
  return things.flatMap(({ name, group, at: [right, up], deciding, aim }) => {
    const offset = [right * Math.cos(turn) - up * Math.sin(turn), right * Math.sin(turn) + up * Math.cos(turn)];
    const [color, at] = [aim ? AIM : deciding ? DECIDING : LISTS[groups.indexOf(group) % LISTS.length], { x: x + offset[0], y: y + offset[1] }];
    const line = centred && (aim || deciding) ? [shape(`to ${name}`, "line", { x, y, color, points: [0, 0, ...offset] })] : [];
    return [...line, shape(name, "ring", { ...at, length: size, color, tag: aim || isNamed(at) ? name : "" })];
  });
}

const markOf = (scene, robot) => scene?.shapes.find((one) => one.kind === "robot" && one.robot === robot);
const canOverlay = (scene, robot, { centred, turns }) => centred && markOf(scene, robot) && (scene.marks === "poses" || (scene.marks && !turns));

export function overlaid(scene, robot, surroundings) {
  if (!surroundings || !canOverlay(scene, robot, surroundings)) return scene;
  const own = markOf(scene, robot);
  // Another robot has a name already.
  const isNamed = ({ x, y }) => scene.shapes.every((other) => other === own || Math.hypot(other.x - x, other.y - y) > own.length / 2);
  const things = thingsAround(own, surroundings.turns ? own.angle - Math.PI / 2 : 0, surroundings, own.length * 1.2, isNamed);
  const [left, bottom, right, top] = scene.bounds;
  const isInPicture = ({ x, y }) => left <= x && x <= right && bottom <= y && y <= top;
  return { ...scene, shapes: [...things.filter(isInPicture), ...scene.shapes] };
}

// Returns nothing if the scene shows all this already.
export function mapOf(scene, robot, surroundings) {
  if (!surroundings || (scene?.marks ? canOverlay(scene, robot, surroundings) : scene?.shapes.length)) return null;
  const { things, centred, turns, up } = surroundings;
  const ranges = [0, 1].map((axis) => [...things.map(({ at }) => at[axis]), ...(centred || !things.length ? [0] : [])]).map((all) => [Math.min(...all), Math.max(...all)]);
  const far = Math.max(...ranges.map(([low, high]) => high - low)) || 1;
  // The edges go by round steps, so that the map does not breathe with every move.
  const step = 2 ** Math.floor(Math.log2(far / 4));
  const [[left, right], [bottom, top]] = ranges.map(([low, high]) => [Math.round(low / step - 1) * step, Math.round(high / step + 1) * step]);
  const axes = [[left, 0, right, 0], [0, bottom, 0, top]].map((points, index) => shape(`axis ${index}`, "line", { color: GRID, points }));
  const body = shape(robot, "robot", { robot, length: far / 14, width: far / 18, angle: Math.PI / 2, color: INK, opacity: Number(turns) });
  const around = thingsAround(body, 0, surroundings, far / 16, () => true);
  const caption = `${centred ? "Around" : "Known to"} ${robot}${up === "up" ? "" : ` (${up} is up)`}`;
  return { bounds: [left, bottom, right, top], shapes: centred ? [...axes, ...around, body] : around, caption };
}
