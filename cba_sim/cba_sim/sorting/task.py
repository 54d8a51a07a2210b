"""What a sorter senses, shares and does."""

from cba_core.kinds.computed import Computed
from cba_core.task import Task
from cba_core.task.feature import Feature

CHANNELS = ("red", "green", "blue")
# Under full light, as the camera sees them.
BALLS = {"red": (215, 55, 50), "yellow": (225, 195, 50), "blue": (50, 95, 210)}
EMPTY_RAMP = (130, 130, 130)
BINS = {f"{colour}_bin": colour for colour in BALLS}
MOST_BALLS = 12

TASK = Task(
    [
        *(Feature(channel, 0, 255, label=f"Camera, {channel}") for channel in CHANNELS),
        Feature("queue", 0, MOST_BALLS, source="shared", label="Balls left"),
        Feature(
            "teammate_empty",
            categories=(0, 1),
            words=("no", "yes"),
            compute=Computed("any", "queue", equals=0),
            label="Teammate has none",
        ),
    ],
    [*BINS, "pass", "wait"],
    name="sorting",
    goal="Put each ball in the bin of its colour. Pass one if your teammate has none "
    "and you have two or more. Wait if you have none.",
    labels={
        **{action: f"drop it in the {colour} bin" for action, colour in BINS.items()},
        "pass": "hand it to the teammate",
        "wait": "do nothing",
    },
    keys=dict(zip([*BINS, "pass", "wait"], "asdfw", strict=True)),
)
