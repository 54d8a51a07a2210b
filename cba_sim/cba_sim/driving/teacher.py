"""The scripted driver: keep to the middle, overtake on the left if there is room, use shoulders to escape."""

from cba_core.kinds.values import State
from cba_sim.driving.road import CAR_LENGTH, CLOSING, MIDDLE, SIGHT

THREAT = 17.0  # a car this near ahead is time to leave the lane
MARGIN = 2.0  # kept clear of other cars
SLACK = 1.5  # the teacher accepts what it would do if the cars were this much nearer or further


def acceptable(state: State) -> list[str]:
    lane = int(state[0])
    views = ([d if d == SIGHT else d + shift for d in state[1:]] for shift in (0, -SLACK, SLACK))
    return list(dict.fromkeys(_choose(lane, dict(zip(CLOSING, view, strict=True))) for view in views))


def favourite(state: State) -> str:
    return _choose(int(state[0]), dict(zip(CLOSING, state[1:], strict=True)))


def _choose(lane: int, cars: dict[int, float]) -> str:
    def clear(target: int, ahead: float) -> bool:
        passed = CLOSING[target] - CAR_LENGTH - MARGIN
        return not passed < cars[target] < ahead

    def room(target: int) -> bool:
        return clear(target, CLOSING[target] + CAR_LENGTH + MARGIN)

    threatened = lane in cars and 0 < cars[lane] < THREAT
    if lane == MIDDLE:
        if not threatened:
            return "stay"
        return "left" if room(lane - 1) else "right" if room(lane + 1) else "stay"
    inwards, outwards, inner = ("right", "left", lane + 1) if lane < MIDDLE else ("left", "right", lane - 1)
    if clear(inner, THREAT + 2 * SLACK):
        return inwards
    return outwards if threatened else "stay"
