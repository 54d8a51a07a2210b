"""Something that a rule may speak of, with its values, its words, and an expression that gives it."""

import math
from dataclasses import dataclass, replace

import numpy as np

from cba_core.arrays import Array
from cba_core.kinds.digits import rounded
from cba_core.kinds.number import Number
from cba_core.methods.objects.lists import LEAD, OWN
from cba_core.task.feature import Feature


@dataclass(frozen=True)
class Span:
    """A span holds the values over `low` and at most `high` and, if `missing`, those that are not seen."""

    low: float = -math.inf
    high: float = math.inf
    missing: bool = False

    def holds(self, values: Array) -> Array:
        return np.where(np.isnan(values), self.missing, (values > self.low) & (values <= self.high))

    @property
    def bounded(self) -> bool:
        return self.low < self.high and (self.low, self.high) != (-math.inf, math.inf)


@dataclass(frozen=True, eq=False)
class Quantity:
    """A quantity is something that a rule may speak of, with its value in each state."""

    values: Array  # NaN where it is not seen
    feature: Feature  # says how to describe a value
    expression: str  # empty if it cannot be written as one
    sources: tuple[str, ...] = ()  # the task's plain features that it comes from
    kind: str = ""  # of the objects that it counts, or of which it is about one
    subject: str = ""  # that one
    plain: bool = True  # it takes few words
    used: bool = True  # the policy goes by it

    @property
    def name(self) -> str:
        return name_of(self.feature)

    @property
    def counted(self) -> str:
        return "" if self.subject else self.kind

    def words(self, span: Span, after: "Quantity | None" = None) -> str:
        """Return in words that it is in a span. An object that the quantity `after` has named is not named again."""
        whole = is_whole(self.values)
        if self.counted:
            if span.high < 1 or self.is_there(span):
                return _there_is(span.high >= 1, self.kind)
            return f"the count of each {self.kind} is {_amount(self.feature, replace(span, missing=False), whole)}"
        if not self.subject:
            return f"{self.name} is {_amount(self.feature, span, whole)}"
        if not span.bounded:
            return _there_is(not span.missing, self.kind)
        owner = "" if after and after.subject == self.subject else f"{self.subject} has "
        having = property_(self.feature, replace(span, missing=False), whole)
        return f"{owner}{having} (or there is none)" if span.missing else owner + having

    def is_there(self, span: Span) -> bool:
        """Return whether the span says only that there is such an object."""
        if self.counted:
            return span.low < 1 and span.high == math.inf
        return not (span.bounded or span.missing)

    def expressed(self, span: Span, guarded: bool = False) -> str:
        """Return the expression which says that it is in a span. One that is `guarded` can be negated."""
        if not self.expression:
            return ""
        test = condition(self.feature, self.expression, span)
        if span.bounded and not span.missing and np.isnan(self.values).any():
            return f"seen({self.expression}) and {test}" if guarded else test
        return test


def is_whole(values: Array) -> bool:
    """Return whether all the values are whole numbers."""
    return np.array_equal(values, values.round(), equal_nan=True)


def _there_is(some: bool, kind: str) -> str:
    if kind.split()[0] == "one":
        return f"there is {'' if some else 'n'}{kind}"
    return f"there is {'no' if not some else 'an' if kind[0] in 'aeiou' else 'a'} {kind}"


def name_of(feature: Feature) -> str:
    """Return what a sentence calls a feature."""
    return f"“{feature.signed.label}”" if feature.signed.label else feature.name


def _inside(feature: Feature, span: Span) -> list[float]:
    return [
        code for code in feature.codes.values() if span.low < code <= span.high and code != feature.unseen
    ]


def _amount(feature: Feature, span: Span, whole: bool) -> str:
    feature = feature.signed
    if not span.bounded:
        return "not seen" if span.missing else "seen"
    if feature.codes:
        amount = " or ".join(map(feature.describe, _inside(feature, span)))
    elif whole:
        least = np.floor(span.low) + 1
        most = np.floor(span.high)
        ends = [feature.describe(end) for end in dict.fromkeys((least, most)) if math.isfinite(end)]
        bound = "at most " if math.isinf(least) else "at least " if math.isinf(most) else ""
        amount = bound + " to ".join(ends)
    elif math.isinf(span.low):
        amount = f"at most {feature.describe(span.high)}"
    elif math.isinf(span.high):
        amount = f"over {feature.describe(span.low)}"
    elif span.low == -span.high:
        amount = f"within {feature.describe(span.high)}"
    else:
        amount = f"between {feature.describe(span.low)} and {feature.describe(span.high)}"
    return f"{amount} or not seen" if span.missing else amount


def property_(feature: Feature, span: Span, whole: bool) -> str:
    """Return the words that follow "with" or "has", to say that an attribute is in a span."""
    if feature.name == OWN:
        return f"{name_of(feature)} {'not set' if span.high < 1 else 'set'} to it"
    if feature.name == LEAD and {span.low, span.high} < {-math.inf, 0, math.inf}:
        return f"{'none' if span.low < 0 else 'one'} of {feature.label.partition(' nearest of ')[2]} nearer to it"
    if feature.compute and feature.capacity is not None:
        last = feature.capacity - 1 if feature.is_count else 0
        if (span.low < 0 and last <= span.high < last + 1) or (
            last <= span.low < last + 1 and span.high == math.inf
        ):
            return "room" if span.low < 0 else "no room"
    return f"{name_of(feature)} {_amount(feature, span, whole)}".replace(" to it”", "”").replace(" of it", "")


def condition(feature: Feature, value: str, span: Span) -> str:
    """Return the expression which says that a value is in a span."""
    there = f"seen({value})"
    if not span.bounded:
        return f"not {there}" if span.missing else there
    if feature.codes:
        test = f"{value} in {[feature.decode(code) for code in _inside(feature, span)]}"
    else:
        low, high = (rounded(end, 4, _step(feature, end)) for end in (span.low, span.high))
        if math.isinf(span.low):
            test = f"{value} <= {high}"
        elif math.isinf(span.high):
            test = f"{value} > {low}"
        else:
            test = f"{low} < {value} <= {high}"
    return f"({test} or not {there})" if span.missing else test


def _step(feature: Feature, value: float) -> float:
    return feature.kind.step(value) if isinstance(feature.kind, Number) else 0.0
