"""What a homing robot senses, shares and does."""

from cba_core.kinds.computed import Computed
from cba_core.symmetry import Symmetry
from cba_core.task import Task
from cba_core.task.feature import Feature

BEACONS = (1, 2, 3)
NO_BEACON = -1
UNSEEN_DISTANCE = 4000.0  # mm
UNSEEN_ANGLE = 1.8  # rad; angles are positive to the left
KEYS = {"Forward": "w", "Left": "a", "Right": "d", "Search": "e", "Stop": "s"}
GOAL = (
    "Turn towards the nearest beacon in view that has room, walk into its circle, and stop there. "
    "Search if no beacon with room is in view, or if your own is overfull."
)
LABELS = {
    "Forward": "walk 18 cm",
    "Left": "turn 20° left",
    "Right": "turn 20° right",
    "Search": "turn 57° to look",
    "Stop": "park, or stay",
}


def make_task(capacity: int, teammates: int, farthest: float, crowding: str) -> Task:
    """`crowding` is "count" for the number of teammates at each beacon, or "full" for whether it has room."""
    sights = [
        feature
        for b in BEACONS
        for feature in (
            Feature(
                f"B{b}_d",
                0,
                max(farthest, UNSEEN_DISTANCE),
                unit="mm",
                unseen=UNSEEN_DISTANCE,
                label=f"Distance to B{b}",
            ),
            Feature(
                f"B{b}_a",
                -UNSEEN_ANGLE,
                UNSEEN_ANGLE,
                unit="rad",
                unseen=UNSEEN_ANGLE,
                label=f"Direction of B{b}",
                sides=("right", "left"),
            ),
        )
    ]
    crowd, most = ("nr", max(teammates, capacity)) if crowding == "count" else ("full", 1)
    crowds = [
        Feature(
            f"B{b}_{crowd}",
            0,
            most,
            compute=Computed(crowding, "myBeaconID", b),
            capacity=capacity,
            label=f"Others at B{b}" if crowding == "count" else f"B{b} is full",
        )
        for b in BEACONS
    ]
    swaps = [
        Symmetry(
            features=[(f"B{a}_{part}", f"B{b}_{part}") for part in ("d", "a", crowd)],
            values={"myBeaconID": [(a, b)]},
            things="beacons",
        )
        for a, b in ((1, 2), (2, 3))
    ]
    mirror = Symmetry(negate=[f"B{b}_a" for b in BEACONS], actions=[("Left", "Right")])
    mine = Feature(
        "myBeaconID",
        categories=(NO_BEACON, *BEACONS),
        source="shared",
        label="Parked at",
        words=("no beacon", *(f"B{b}" for b in BEACONS)),
    )
    return Task(
        [*sights, mine, *crowds], list(KEYS), "beacon", KEYS, [*swaps, mirror], goal=GOAL, labels=LABELS
    )
