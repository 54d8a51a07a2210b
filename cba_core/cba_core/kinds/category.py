"""One of a few listed values. A state holds a word as its place in the list, and a number as itself."""

from typing import Any

from cba_core.errors import InputError, unknown
from cba_core.kinds.declaration import Declaration
from cba_core.kinds.number import Number, as_number
from cba_core.kinds.possible import Possible, Scalar
from cba_core.kinds.values import Word


class Category(Number):
    """One of the declared `categories`, which are words or numbers."""

    def __init__(self, feature: Declaration) -> None:
        super().__init__(feature)
        categories = feature.categories or ()
        if not 0 < len(set(categories)) == len(categories):
            raise InputError("categories must be a list of different values")
        worded = any(isinstance(category, str) for category in categories)
        self.codes = {category: float(at if worded else category) for at, category in enumerate(categories)}
        self._categories = {code: category for category, code in self.codes.items()}
        self.continuous, self.width = False, max(self._categories) - min(self._categories)

    def check(self, given: Any) -> float:
        return float(given) if isinstance(given, float) and given in self._categories else self.read(given)

    def read(self, given: Any) -> float:
        """A file gives a category by its name, never by its place."""
        if isinstance(given, str) and given in self.codes:
            return self.codes[given]
        number = as_number(given)
        for category, code in self.codes.items():
            if as_number(category) == number:
                return code
        raise InputError(unknown("category", given, map(str, self.codes)))

    def chosen(self, given: Any) -> Word:
        """A choice holds a word as itself, since it is read without its task."""
        category = self.decode(self.read(given))
        return category if isinstance(category, str) else float(category)

    def write(self, value: float) -> Word:
        return self.decode(value)

    def possible(self) -> Possible:
        return self._maybe_unseen(Scalar.one_of(*self.codes))

    def tolerance(self, value: float, jitter: float) -> float:
        return 0.0

    def coarse(self, value: float) -> object:
        return value

    def decode(self, value: float) -> Word:
        return self._categories.get(value, value)

    def describe(self, value: float) -> str:
        words = dict(zip(self._categories, self.feature.words or (), strict=False))
        category = words.get(value, self.decode(value))
        return (
            category
            if isinstance(category, str) and value != self.feature.unseen
            else super().describe(value)
        )
