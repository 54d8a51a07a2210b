"""The arena from above."""

from collections.abc import Mapping, Sequence

from cba_core.scene import Scene, Shape
from cba_sim.beacon.arena import ROBOT_DIAMETER, Arena

_FLOOR, _WALL, _ROBOT = "#eef1ea", "#aab2a5", "#46505c"


def draw(arena: Arena, robots: Sequence[str], crowds: Mapping[int, int]) -> Scene:
    layout = arena.layout
    shapes = [
        Shape("floor", "circle", 0.0, 0.0, 2 * layout.wall, color=_FLOOR),
        Shape("wall", "ring", 0.0, 0.0, 2 * layout.wall, color=_WALL),
    ]
    for beacon in arena.beacons:
        name, x, y, color = f"B{beacon.id}", beacon.x, beacon.y, beacon.color
        label = f"{name}  {crowds.get(beacon.id, 0)}/{layout.capacity}"
        size = 0.06 * layout.wall
        shapes += [
            Shape(f"{name}-reach", "circle", x, y, 2 * layout.reach, color=color, opacity=0.14),
            Shape(name, "circle", x, y, beacon.diameter, color=color),
            Shape(
                f"{name}-crowd",
                "text",
                x,
                y + 0.1 + size if y > 0 else y - 0.1 - size,
                width=size,
                color=color,
                label=label,
            ),
        ]
    poses = {robot: arena.pose(robot) for robot in robots}
    shapes += [
        Shape(robot, "robot", x, y, ROBOT_DIAMETER, 0.18, heading, _ROBOT, label=robot, robot=robot)
        for robot, (x, y, heading) in poses.items()
    ]
    edge = 1.02 * layout.wall
    home = sum(crowds.get(beacon.id, 0) for beacon in arena.beacons)
    return Scene((-edge, -edge, edge, edge), shapes, f"{home} of {len(robots)} at a beacon")
