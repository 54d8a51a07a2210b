# Two ways in which a teacher can help the learner, for `cba measure outside`.
# `by_hand` has features that someone who knows the rule would make. The learner gets only those named in `features`.
# `stated` has the simpler half of the teacher's rule. The learner gets the whole observation as well.
highway:
  by_hand:
    features: [speed, gap, left_free, right_free]
    define:
      gap: min(c.x for c in cars if c.x > 0 and abs(c.y) < 2)
      left_free: offset > 2 and not any(-10 < c.x < 30 and abs(c.y + 4) < 2 for c in cars)
      right_free: offset < 6 and not any(-10 < c.x < 30 and abs(c.y - 4) < 2 for c in cars)
  stated:
    rules:
      - {when: speed < 23 and not any(0 < c.x <= 30 and abs(c.y) < 2 for c in cars), do: FASTER}
      - {when: not any(0 < c.x <= 30 and abs(c.y) < 2 for c in cars), do: IDLE}
spread:
  by_hand:
    features: [vx, vy, x, y]
    define:
      lost: all(any(hypot(a.x - b.x, a.y - b.y) <= hypot(a.x, a.y) for b in others) for a in landmarks)
      x: >-
        pick([-min(hypot(a.x - b.x, a.y - b.y) for b in others) if lost else hypot(a.x, a.y), a.x]
        for a in landmarks if lost or all(hypot(a.x - b.x, a.y - b.y) > hypot(a.x, a.y) for b in others))
      y: >-
        pick([-min(hypot(a.x - b.x, a.y - b.y) for b in others) if lost else hypot(a.x, a.y), a.y]
        for a in landmarks if lost or all(hypot(a.x - b.x, a.y - b.y) > hypot(a.x, a.y) for b in others))
  stated:
    define:
      x: >-
        pick([hypot(a.x, a.y), a.x - 0.3 * vx]
        for a in landmarks if all(hypot(a.x - b.x, a.y - b.y) > hypot(a.x, a.y) for b in others))
      y: >-
        pick([hypot(a.x, a.y), a.y - 0.3 * vy]
        for a in landmarks if all(hypot(a.x - b.x, a.y - b.y) > hypot(a.x, a.y) for b in others))
    rules:
      - {when: abs(x) < 0.1 and abs(y) < 0.1, do: coast}
      - {when: x > abs(y), do: right}
      - {when: -x > abs(y), do: left}
      - {when: y > 0, do: up}
      - {when: y < 0, do: down}
foraging:
  by_hand:
    features: [x, y, steps, north, south, west, east, yields]
    define:
      x: pick([10 * f.y + f.x / 2, f.x] for f in food)
      y: pick([10 * f.y + f.x / 2, f.y] for f in food)
      steps: abs(x) + abs(y)
      yields: any(10 * o.y + o.x < 0 and abs(o.x - x) + abs(o.y - y) > 1 for o in other)
      north: any(f.x == 0 and f.y == -1 for f in food) or any(hypot(o.x, o.y + 1) <= yields for o in other)
      south: any(f.x == 0 and f.y == 1 for f in food) or any(hypot(o.x, o.y - 1) <= yields for o in other)
      west: any(f.x == -1 and f.y == 0 for f in food) or any(hypot(o.x + 1, o.y) <= yields for o in other)
      east: any(f.x == 1 and f.y == 0 for f in food) or any(hypot(o.x - 1, o.y) <= yields for o in other)
  stated:
    define:
      x: pick([10 * f.y + f.x / 2, f.x] for f in food)
      y: pick([10 * f.y + f.x / 2, f.y] for f in food)
    rules:
      - {when: abs(x) + abs(y) == 1, do: LOAD}
      - {when: abs(x) + abs(y) > 1, never: LOAD}
      - {when: any(o.x == 0 and o.y == -1 for o in food) or any(o.x == 0 and o.y == -1 for o in other), never: NORTH}
      - {when: any(o.x == 0 and o.y == 1 for o in food) or any(o.x == 0 and o.y == 1 for o in other), never: SOUTH}
      - {when: any(o.x == -1 and o.y == 0 for o in food) or any(o.x == -1 and o.y == 0 for o in other), never: WEST}
      - {when: any(o.x == 1 and o.y == 0 for o in food) or any(o.x == 1 and o.y == 0 for o in other), never: EAST}
warehouse:
  by_hand:
    features: [loaded, ahead, left, blocked, beside]
    define:
      blocked: any(o.ahead == 1 and o.left == 0 for o in other)
      beside: any(o.ahead == 0 and o.left == 1 for o in other)
  stated:
    rules:
      - {when: ahead == 0 and left == 0 and loaded == 'no', do: TOGGLE_LOAD}
      - {when: ahead > 0 and not any(o.ahead == 1 and o.left == 0 for o in other), do: FORWARD}
