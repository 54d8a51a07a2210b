"""Joins the words for several conditions into one clause."""

from collections.abc import Sequence
from typing import NamedTuple

from cba_core.task.words.nouns import Noun, Thing

HAS, IS = "has", "is"


class Claim(NamedTuple):
    """Some `words` that say what a thing has or is. With no `thing`, they are a whole clause."""

    words: str
    thing: Thing | None = None
    verb: str = HAS
    is_either: bool = False  # It is several that are joined by "or", and needs brackets beside an "and".

    def __str__(self) -> str:
        return f"{self.thing.words} {self.verb} {self.words}" if self.thing else self.words


def claim(noun: Noun, amount: str) -> Claim:
    """Return the claim that something is some amount."""
    if noun.other:
        return Claim(amount, noun.owner, IS)
    return Claim(f"{noun.words} {amount}", noun.owner) if noun.owner else Claim(f"{noun.words} is {amount}")


def joined(claims: Sequence[Claim], word: str) -> str:
    """Return claims with "and" or "or" between them. A thing is not named twice in a row."""
    parts = []
    for before, one in zip([None, *claims], claims, strict=False):
        if one.is_either and len(claims) > 1:
            parts.append(f"({one})")
        elif before and before.thing and before.thing == one.thing and not before.is_either:
            parts.append(one.words if before.verb == one.verb else f"{one.verb} {one.words}")
        else:
            parts.append(str(one))
    return f" {word} ".join(parts)


def either(claims: Sequence[Claim]) -> Claim:
    return Claim(joined(claims, "or"), is_either=True)


def qualified(noun: str, thing: Thing, claims: Sequence[Claim]) -> str:
    """Return a noun with what is claimed of the `thing` that it names, as in "car with x over 0"."""
    own = [one for one in claims if one.thing == thing]
    had = " and ".join(one.words for one in own if one.verb == HAS)
    being = " and ".join(one.words for one in own if one.verb == IS)
    rest = joined([one for one in claims if one.thing != thing], "and")
    return " ".join(filter(None, (noun, had and f"with {had}", being, rest and f"for which {rest}")))


def there_is(sort: str, any_: bool) -> Claim:
    return Claim(f"there is {'no' if not any_ else 'an' if sort[:1] in 'aeiou' else 'a'} {sort}")
