"""What the scripted teacher wants. A list has all that it accepts, with its favourite first."""

LOW = 50  # per cent of the battery
THERE = 0.6  # metres. Going ends at 0.4, so a robot that has arrived is plainly there.


def steer(bearing, ahead):
    """Near a boundary either answer will do."""
    turn = "left" if bearing > 0 else "right"
    if abs(bearing) > 160:
        return [turn, "left", "right"]
    if abs(bearing) < 20:
        return [ahead, turn] if abs(bearing) > 13 else [ahead]
    return [turn, ahead] if abs(bearing) < 30 else [turn]


def go(state):
    return steer(state["bearing"], "forward")


def dock(state):
    return ["approach"] if state["dock_distance"] >= THERE else steer(state["dock_bearing"], "creep")


def free_stations(state):
    free = (s for s in state["stations"] if s["stock"] and not s["taken"] and not s["visits"])
    return sorted(free, key=lambda station: station["distance"])


def deliver(state):
    if state["battery"] < LOW:
        return "dock"
    if state["carrying"]:
        return "unload" if state["depot_distance"] < THERE else "deliver"
    return [("fetch", {"station": station}) for station in free_stations(state)] or "wait"


def deliver_by_steps(state):
    """The same job for one flat policy, which has only the primitives."""
    if state["battery"] < LOW:
        return steer(state["dock_bearing"], "forward" if state["dock_distance"] >= THERE else "creep")
    if state["carrying"]:
        return "unload" if state["depot_distance"] < THERE else steer(state["depot_bearing"], "forward")
    return [
        action for station in free_stations(state) for action in steer(station["bearing"], "forward")
    ] or "wait"
