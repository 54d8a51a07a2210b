"""A hall with five stations round a depot, and a dock for each of three bases. ir-sim moves the bases.

A station hands a parcel to an empty base that comes near, and a dock charges its base at once.
"""

import cmath
import contextlib
import math
import sys
from pathlib import Path

from cba_core.scene import Scene, Shape

with contextlib.redirect_stdout(sys.stderr):  # where it says which windows it cannot open
    import irsim

SPEEDS = {  # m/s and rad/s, for half a second
    "forward": (0.5, 0.0),
    "creep": (0.16, 0.0),
    "left": (0.0, 0.9),
    "right": (0.0, -0.9),
}
DEPOT = 0j
STATIONS = [cmath.rect(2.2, math.tau * at / 5) for at in range(5)]
DOCKS = [cmath.rect(2.2, math.tau * (at + 0.5) / 5) for at in (0, 2, 3)]
NEAR, DOCKED, TAKEN = 0.4, 0.1, 0.9  # metres
DRAIN = 5.0  # per cent of the battery for each metre
RESTOCK = 0.02  # the chance that an empty station gets a parcel in a step


class Base:
    def __init__(self, body, dock, rng):
        self.body = body
        self.dock = dock
        self.battery = rng.uniform(30, 100)
        self.carrying = False
        self.fault = False  # its last step was a mistake
        self.target = cmath.rect(rng.uniform(0, 2.2), rng.uniform(0, math.tau))  # to practise going
        start = cmath.rect(rng.uniform(0.5, 1.5), rng.uniform(0, math.tau))
        body.set_state([start.real, start.imag, rng.uniform(-math.pi, math.pi)])

    @property
    def place(self):
        return complex(*self.body.state[:2, 0])

    def sees(self, place):
        """Return the distance of a place, and its bearing in degrees to the left."""
        distance, bearing = cmath.polar((place - self.place) * cmath.rect(1, -self.body.state[2, 0]))
        return distance, math.degrees(bearing)


class Hall:
    done = False  # Each session file says what ends an episode.
    success = 0.0

    def __init__(self, rng, robots):
        self.rng = rng
        plan = str(Path(__file__).with_name("hall.yaml"))
        self.env = irsim.make(plan, display=False, disable_all_plot=True, log_level="ERROR")
        # Left to the garbage collector, this can deadlock while the next hall opens its log.
        self.env.logger.close()
        bodies = zip(robots, self.env.robot_list, DOCKS, strict=False)
        self.bases = {robot: Base(body, dock, rng) for robot, body, dock in bodies}
        self.stock = [int(rng.random() < 0.75) for _ in STATIONS]
        self.chosen = {}

    def act(self, robot, action):
        self.chosen[robot] = action

    def observe(self, robot):
        if self.chosen:
            self.step()
        base = self.bases[robot]
        reading = {"battery": base.battery, "carrying": int(base.carrying), "fault": int(base.fault)}
        for prefix, place in (("", base.target), ("depot_", DEPOT), ("dock_", base.dock)):
            reading[f"{prefix}distance"], reading[f"{prefix}bearing"] = base.sees(place)
        stations = enumerate(STATIONS)
        rows = [
            [at + 1, *base.sees(place), self.stock[at], self.is_taken(at, base)] for at, place in stations
        ]
        return reading | {"stations": rows}

    def is_taken(self, station, base):
        """A station is taken by whichever base is nearest, once that one is close."""
        nearest = min(self.bases.values(), key=lambda other: abs(other.place - STATIONS[station]))
        return int(nearest is not base and abs(nearest.place - STATIONS[station]) < TAKEN)

    def step(self):
        """Move all bases at once."""
        before = {robot: base.place for robot, base in self.bases.items()}
        speeds = {
            base.body.name: list(SPEEDS.get(self.chosen.get(r), (0, 0))) for r, base in self.bases.items()
        }
        self.env.step(speeds)
        for robot, action in self.chosen.items():
            self.follow_up(self.bases[robot], action, before[robot])
        self.chosen = {}
        self.stock = [stock or int(self.rng.random() < RESTOCK) for stock in self.stock]

    def follow_up(self, base, action, before):
        base.battery = max(base.battery - DRAIN * abs(base.place - before), 0.0)
        if abs(base.place - base.dock) < DOCKED:
            base.battery = 100.0
        base.fault = action == "unload" and not (base.carrying and abs(base.place - DEPOT) < 2 * NEAR)
        base.carrying &= action != "unload"
        for at, place in enumerate(STATIONS):
            if abs(base.place - place) < NEAR <= abs(before - place):
                base.fault = base.carrying or not self.stock[at] or bool(self.is_taken(at, base))
                if not base.fault:
                    base.carrying = True
                    self.stock[at] = 0

    def scene(self):
        def spot(name, place, size, color, label):
            return Shape(name, "circle", place.real, place.imag, size, color=color, opacity=0.5, label=label)

        shapes = [spot("depot", DEPOT, 2 * NEAR, "#8a94a3", "depot")]
        for at, place in enumerate(STATIONS):
            color = "#d98e2b" if self.stock[at] else "#c9ced6"
            shapes.append(spot(f"station{at}", place, 2 * NEAR, color, f"station {at + 1}"))
        for robot, base in self.bases.items():
            shapes.append(spot(f"dock of {robot}", base.dock, 2 * DOCKED, "#2f9e5f", f"dock of {robot}"))
            x, y, yaw = base.body.state[:3, 0].tolist()
            color = "#d98e2b" if base.carrying else "#46505c"
            shapes.append(Shape(robot, "robot", x, y, 0.2, 0.2, yaw, color, robot=robot))
        return Scene((-3, -3, 3, 3), shapes)


class Practice(Hall):
    """The hall with each base's target drawn, in which going is taught."""

    def scene(self):
        marks = [
            Shape(f"target of {robot}", "ring", base.target.real, base.target.imag, 2 * NEAR, label=robot)
            for robot, base in self.bases.items()
        ]
        scene = super().scene()
        return Scene(scene.bounds, [*marks, *(shape for shape in scene.shapes if shape.kind == "robot")])
