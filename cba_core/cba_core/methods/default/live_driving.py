"""Which lessons of a live drive to learn from. Most are coasting, and the keys come late."""

import math
from collections.abc import Sequence
from itertools import groupby

from cba_core.method import Lesson

KEY_SECONDS = 0.3  # from a state that calls for a key until the key
_DRIVE = 40  # lessons with no step alone between them; questions seldom come in such runs
_AROUND = 8  # coasting steps on either side of a key, which show where it is called for
_FAR_COASTING = 100  # how many of the other coasting steps are kept


def informative_indices(lessons: Sequence[Lesson], coast: str | None) -> list[int]:
    """Return the indices of the lessons to train on."""
    if coast is None:
        return list(range(len(lessons)))
    late: set[int] = set()
    far: list[int] = []
    runs = groupby(enumerate(lessons), lambda item: not (item[1].uncorrected or item[1].correction))
    for driven, run in runs:
        drive = list(run)
        if len(drive) < _DRIVE or not driven:
            continue
        keys = {index: lesson.step_seconds for index, lesson in drive if lesson.action != coast}
        near = {key + offset for key in keys for offset in range(-_AROUND, _AROUND + 1)}
        far += [index for index, _ in drive if index not in near]
        for key, seconds in keys.items():
            # The teacher had already decided on the key in these steps.
            reaction = range(key - math.ceil(KEY_SECONDS / seconds), key) if 0 < seconds < 1 else ()
            late.update(index for index in reaction if index not in keys)
    dropped = late | set(far) - set(far[:: len(far) // _FAR_COASTING + 1])
    return [index for index in range(len(lessons)) if index not in dropped]
