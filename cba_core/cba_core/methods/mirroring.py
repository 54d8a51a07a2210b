"""The step that teaches each lesson's mirror images too.

The default model instead folds all images of a state into one, which costs no rows. That needs fixed columns, which a
list does not have, and it would put a seam into an angle or into the curve of a real value.
"""

from collections.abc import Sequence
from dataclasses import replace

from cba_core.method import Lesson, Model
from cba_core.methods.pipeline import Pipeline, Settings, Step
from cba_core.methods.schema import Schema
from cba_core.methods.transform import Transform, orbit

_MOST_IMAGES = 8  # as many as a square has


class MirrorStep(Step):
    """Uses up the symmetries of a task with lists, angles or real values, by adding lessons."""

    def __init__(self, schema: Schema, rest: Pipeline) -> None:
        super().__init__(schema, rest)
        self._next = rest.build(replace(schema, symmetries=()))

    @staticmethod
    def is_needed(schema: Schema, settings: Settings) -> bool:
        unfoldable = schema.valued or any(column.each or column.kind.period for column in schema.columns)
        return bool(schema.symmetries and unfoldable)

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        return self._next.fit(with_images(lessons, self.schema.transforms))


def with_images(lessons: Sequence[Lesson], transforms: Sequence[Transform]) -> list[Lesson]:
    """Return each lesson followed by its images, which share its weight."""
    taught = []
    for lesson in lessons:
        images = orbit(lesson, transforms, _image, _MOST_IMAGES, key=lambda image: image.state)
        taught += [replace(image, share=lesson.share / len(images)) for image in images]
    return taught


def _image(lesson: Lesson, transform: Transform) -> Lesson:
    return replace(lesson, state=transform.state(lesson.state), action=transform.choice(lesson.action))
