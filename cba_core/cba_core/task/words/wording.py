"""Walks through an expression, and says each part in words. A part that has none is shown as it was written."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise

from cba_core.task.memory_calls import RECALLS
from cba_core.task.syntax import Syntax
from cba_core.task.words import amounts, measures
from cba_core.task.words.amounts import SIGNS, TURNED, Bound, literal
from cba_core.task.words.claims import IS, Claim, claim, either, joined, qualified, there_is
from cba_core.task.words.nouns import NUMBER, Gap, Meaning, Noun, Thing, Things, Vocabulary, attribute
from cba_core.task.words.sentence import Figures, Sentence

TIE = 1e-6  # A term of an order that has at most this weight only settles ties.
_IN_VIEW = "in view"
_Loop = ast.GeneratorExp | ast.ListComp


def condition(text: str, vocabulary: Vocabulary) -> Sentence:
    """Return a condition as a clause, such as "the nearest car has speed under 3 m/s"."""
    words = _Wording(text, vocabulary)
    return words.sentence(words.clause(words.tree))


def rule(
    text: str, outcome: str, vocabulary: Vocabulary, forbids: bool = False, is_last: bool = False
) -> Sentence:
    """Return a rule as a sentence. Each `not holds(...)` at the top of its condition is an exception."""
    words = _Wording(text, vocabulary)
    own, exceptions = [], []
    for part in _conjuncts(words.tree):
        match part:
            case ast.UnaryOp(op=ast.Not(), operand=ast.Call(func=ast.Name(id="holds"), args=[excepted])):
                exceptions.append(excepted)
            case ast.Name(id="true"):
                pass
            case _:
                own.append(part)
    start = f"If {joined(words.claims(own), 'and')}" if own else "Otherwise" if is_last else "Always"
    # Denying something of a value that is not seen forbids, but does not command.
    unseen = " or ".join(
        name for name, is_each in words.denied_of_unseen.items() if not (forbids and is_each)
    )
    caveat = (
        unseen and f" {'That includes when' if forbids else 'It does not apply while'} {unseen} is not seen."
    )
    unless = "; or if ".join(map(words.clause, exceptions))
    sentence = words.sentence(_then(start, outcome) + (unless and f" Not if {unless}.") + caveat)
    return replace(sentence, covers_unseen=bool(unseen))


def otherwise(outcome: str) -> str:
    """Return the last of a list of rules."""
    return _then("Otherwise", outcome)


def _then(start: str, outcome: str) -> str:
    return f"{start}{', ' if ' ' in outcome else ': '}{outcome}."


def definition(name: str, text: str, vocabulary: Vocabulary) -> Sentence:
    words = _Wording(text, vocabulary)
    return words.sentence(f"{name} is {words.noun(words.tree).in_full}.")


def noun(text: str, vocabulary: Vocabulary) -> Noun:
    """Return what an expression that gives a number is called, with its numbers written out."""
    words = _Wording(text, vocabulary)
    found = words.noun(words.tree)
    owner = found.owner and replace(found.owner, words=str(words.sentence(found.owner.words)))
    return replace(found, words=str(words.sentence(found.words)), owner=owner)


@dataclass(frozen=True)
class _Chosen:
    """The objects that a loop lets through: those of a list for which some `claims` about `each` hold."""

    things: Things
    each: Thing
    claims: Sequence[Claim]

    @property
    def _named(self) -> Claim:
        return _is_named(self.each, self.things.owner, True)

    @property
    def is_one(self) -> bool:
        return bool(self.things.owner) and self._named in self.claims

    def sort(self, plural: bool = False, also: Sequence[Claim] = ()) -> str:
        """Return the words for any such object, such as "car with x over 0"."""
        noun = self.things.plural if plural else self.things.noun
        claims = [*self.claims, *also]
        if self.is_one:
            noun = f"“{self.things.attributes[self.things.owner].title}” {noun}"
            claims.remove(self._named)
        return qualified(noun, self.each, claims)

    @property
    def visible_sort(self) -> str:
        in_view = Claim(_IN_VIEW, self.each, IS)
        return self.sort(also=[in_view] * (self.things.may_be_hidden and in_view not in self.claims))


class _Wording:
    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        self._syntax = Syntax(text)
        self.tree = self._syntax.tree
        self._names = dict(vocabulary)
        self._figures = Figures()
        self.denied_of_unseen: dict[str, bool] = {}  # with whether it is of each object in a loop
        self._denied = {
            part
            for node in ast.walk(self.tree)
            if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
            for part in ast.walk(node)
        }
        self._innermost: Thing | None = None  # what the loop in hand calls its object

    def sentence(self, words: str) -> Sentence:
        return self._figures.sentence(self._syntax, words)

    # Conditions

    def clause(self, node: ast.expr) -> str:
        return joined(self.claims([node]), "and")

    def claims(self, nodes: Sequence[ast.expr]) -> list[Claim]:
        return list(dict.fromkeys(self._claim(part) for node in nodes for part in _conjuncts(node)))

    def _claim(self, node: ast.expr, wanted: bool = True) -> Claim:
        match node:
            case ast.UnaryOp(op=ast.Not(), operand=operand) if wanted:
                return self._claim(operand, False)
            case ast.Call(func=ast.Name(id="seen"), args=[value]):
                return self._seen(value, wanted)
            case ast.Call(func=ast.Name(id="any"), args=[loop]) if chosen := self._chosen(loop):
                return there_is(chosen.sort(), wanted)
            case ast.Call(func=ast.Name(id="holds"), args=[inner]) if wanted:
                return Claim(f"it is known that {self.clause(inner)}")
            case ast.Call(func=ast.Name(id="did"), args=[ast.Constant(value=str(action))]):
                return Claim(f"it has {'' if wanted else 'not '}done {action}")
            case ast.Name() | ast.Attribute() | ast.Subscript():
                return self._truth(self.noun(node), wanted)
        if not wanted:
            return Claim(f"it is not so that {self._bracketed(node)}", is_either=True)
        match node:
            case ast.BoolOp(op=ast.Or(), values=parts):
                return self._either(parts)
            case ast.Compare():
                return self._comparison(node)
            case ast.Call(func=ast.Name(id="all"), args=[loop]) if found := self._every(loop):
                return found
        return Claim(self._as_written(node))

    def _bracketed(self, node: ast.expr) -> str:
        return f"({self.clause(node)})" if isinstance(node, ast.BoolOp) else self.clause(node)

    def _either(self, parts: Sequence[ast.expr]) -> Claim:
        match parts:
            case [
                ast.Compare() as test,
                ast.UnaryOp(op=ast.Not(), operand=ast.Call(func=ast.Name(id="seen"), args=[value])),
            ] if ast.dump(value) in (ast.dump(one) for one in ast.walk(test) if isinstance(one, ast.expr)):
                own = self._claim(test)
                self.noun(value)  # Its numbers have to change along with those of the comparison.
                return own._replace(words=f"{own.words} (or not seen)")
        return either(
            [
                Claim(self._bracketed(one)) if isinstance(one, ast.BoolOp) else self._claim(one)
                for one in parts
            ]
        )

    def _truth(self, noun: Noun, wanted: bool) -> Claim:
        thing = noun.owner
        if thing and thing.among and noun.feature.name == thing.among.owner:
            return _is_named(thing, thing.among.owner, wanted)
        if noun.if_true:
            return Claim(noun.if_true if wanted else noun.if_false)
        return claim(noun, "true" if wanted else "false")

    def _seen(self, node: ast.expr, wanted: bool) -> Claim:
        meaning = self._meaning(node)
        if isinstance(meaning, Thing):
            return Claim("there" if wanted else "not there", meaning, IS)
        noun = self.noun(node)
        thing = noun.owner
        if thing and thing.sort and (noun.is_distance or noun.feature.unseen is None):
            return there_is(thing.sort, wanted)
        if thing and noun.is_distance:
            return Claim(_IN_VIEW if wanted else "out of view", thing, IS)
        if noun.other:
            return Claim("there" if wanted else "not there", noun.other, IS)
        return claim(noun, "seen" if wanted else "not seen")

    def _every(self, node: ast.expr) -> Claim | None:
        with self._inside(node) as chosen:
            if not (chosen and isinstance(node, _Loop)):
                return None
            claims = self.claims([node.elt])
            if all(one.thing == chosen.each for one in claims):
                every = chosen.things.one(f"every {chosen.sort()}")
                return Claim(joined([one._replace(thing=every) for one in claims], "and"))
            return Claim(f"for every {chosen.sort()}, {joined(claims, 'and')}", is_either=True)

    def _comparison(self, node: ast.Compare) -> Claim:
        sides = [node.left, *node.comparators]
        varying = [at for at, side in enumerate(sides) if literal(side) is None and not _words_in(side)]
        signs = list(map(type, node.ops))
        if node in self._denied or {ast.NotEq, ast.NotIn} & set(signs):
            self._note_unseen([sides[at] for at in varying])
        if len(sides) == 2 and varying == [0] and (listed := _words_in(sides[1])):
            noun = self.noun(node.left)
            return claim(noun, amounts.categories(noun.feature, listed, signs[0] in (ast.NotEq, ast.NotIn)))
        if not set(signs) <= (TURNED if signs[1:] else SIGNS).keys() or any(map(_words_in, sides)):
            return Claim(self._as_written(node))
        if len(varying) == 1 and varying[0] <= 1 >= len(sides) - 1 - varying[0]:
            return self._with_numbers(node, sides, varying[0])
        links = zip(signs, pairwise(map(self.noun, sides)), strict=True)
        claims = [_between(one, sign, other) for sign, (one, other) in links]
        return Claim(joined(claims, "and")) if claims[1:] else claims[0]

    def _note_unseen(self, sides: Sequence[ast.expr]) -> None:
        for side in sides:
            noun = self.noun(side)
            if (
                noun.feature.unseen is not None
                and f"seen({self._syntax.source(side)})" not in self._syntax.text
            ):
                among = noun.owner.among if noun.owner and noun.owner == self._innermost else None
                name = f"the {noun.words} of any {among.noun}" if among else noun.in_full
                self.denied_of_unseen[name] = bool(among)

    def _with_numbers(self, node: ast.Compare, sides: Sequence[ast.expr], place: int) -> Claim:
        """Return the claim that the side at `place` lies within the numbers beside it."""
        noun = self.noun(sides[place])
        if noun.other and noun.other == self._innermost and noun.gap is not Gap.IN_HEIGHT:
            noun = replace(noun, owner=noun.other, other=noun.owner)
        bounds = []
        for at, side in enumerate(sides):
            if (value := literal(side)) is not None:
                sign = type(node.ops[min(at, place)])
                sign = sign if at > place else TURNED.get(sign, sign)
                bounds.append(Bound(sign, side, value, (ast.dump(node), at)))
        [first, *more] = bounds
        if not more and noun.feature.codes and first.sign not in TURNED:
            return claim(noun, amounts.categories(noun.feature, [first.value], first.sign is ast.NotEq))
        if not more and noun.owner and (room := amounts.room(noun.feature, first)):
            return Claim(room, noun.owner)
        amount = amounts.bounded(noun, bounds, self._figures)
        return claim(noun.size_of or noun, amount)

    # Values

    def noun(self, node: ast.expr) -> Noun:
        meaning = self._meaning(node)
        return meaning if isinstance(meaning, Noun) else Noun(self._as_written(node), is_compound=True)

    def _meaning(self, node: ast.expr) -> Meaning | None:
        if literal(node) is not None:
            return self._number(node, "rad" * isinstance(node, ast.Call))
        match node:
            case ast.Name(id=name):
                return self._names.get(name) or Noun(self._syntax.source(node))
            case ast.Attribute(value=owner, attr=name):
                return self._names.get(self._syntax.source(node)) or self._part(node, owner, name)
            case ast.Subscript(value=listed, slice=ast.Constant(value=0)):
                things = self._meaning(listed)
                if isinstance(things, Things) and things.ordered:
                    return things.one(f"the nearest {things.noun}", things.noun)
            case ast.BinOp(left=left, op=operator, right=right) if measures.is_spoken(operator):
                first = self.noun(left)
                is_offset = literal(right) is not None and isinstance(operator, ast.Add | ast.Sub)
                second = self._number(right, first.feature.unit) if is_offset else self.noun(right)
                return measures.arithmetic(first, operator, second)
            case ast.Call(func=ast.Name(id=name), args=arguments):
                return self._call(name, arguments)
            case ast.IfExp():
                return self._or_else(node)
            case ast.Compare() | ast.BoolOp() | ast.UnaryOp(op=ast.Not()):
                return Noun(f"whether {self.clause(node)}", is_compound=True)
        return None

    def _number(self, node: ast.expr, unit: str) -> Noun:
        plain = Noun("", replace(NUMBER, unit=unit))
        bound = Bound(ast.Eq, node, literal(node) or 0.0, None)
        return replace(plain, words=amounts.bounded(plain, [bound], self._figures))

    def _part(self, node: ast.expr, owner: ast.expr, name: str) -> Noun:
        thing = self._meaning(owner)
        if isinstance(thing, Thing) and name in thing.attributes:
            return attribute(thing, name)
        if isinstance(thing, Noun) and thing.if_true:
            words, true, false = (
                f"{start} “{name}”" for start in (thing.words, thing.if_true, thing.if_false)
            )
            return Noun(words, if_true=true, if_false=false)
        return Noun(self._as_written(node))

    def _call(self, name: str, arguments: Sequence[ast.expr]) -> Noun | None:
        match name, arguments:
            case "abs", [value]:
                return measures.size(self.noun(value))
            case "hypot", _:
                return measures.length(list(map(self._difference, arguments)))
            case "distance", [one, other]:
                first, second = self._meaning(one), self._meaning(other)
                if isinstance(first, Thing) and isinstance(second, Thing):
                    return measures.distance(first, second)
            case "len", [ast.Name() as listed] if isinstance(things := self._meaning(listed), Things):
                return Noun(f"the number of {things.plural}")
            case "sum", [ast.GeneratorExp(elt=part) | ast.ListComp(elt=part) as loop] if _is_truth(part):
                chosen = self._chosen(loop)
                return Noun(f"the number of {chosen.sort(plural=True)}") if chosen else None
            case "min" | "max", [loop]:
                return self._extreme(loop, name == "min")
            case "times", [ast.Constant(value=str(action))]:
                return Noun(f"the number of times that it has done {action}")
            case "since", [ast.Constant(value=str(action))]:
                return Noun(f"the time since it did {action}", replace(NUMBER, unit="s"))
            case "pick", [loop]:
                return self._picked(loop)
        return None

    def _difference(self, node: ast.expr) -> measures.Difference:
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub):
            return self.noun(node.left), self.noun(node.right)
        return self.noun(node), None

    # Loops

    @contextmanager
    def _inside(self, node: ast.expr) -> Iterator[_Chosen | None]:
        """Give the variable of a loop its meaning, if it runs over one list and can be told from any outer one."""
        match node:
            case (
                ast.GeneratorExp(generators=[ast.comprehension(target=ast.Name(id=name)) as loop])
                | ast.ListComp(generators=[ast.comprehension(target=ast.Name(id=name)) as loop])
            ) if isinstance(things := self._meaning(loop.iter), Things):
                outer = self._names, self._innermost
                each = things.one(f"that {things.noun}")
                if each not in self._names.values():
                    self._names, self._innermost = {**self._names, name: each}, each
                    yield _Chosen(things, each, self.claims(loop.ifs))
                    self._names, self._innermost = outer
                    return
        yield None

    def _chosen(self, node: ast.expr) -> _Chosen | None:
        """Return the objects for which the part that a loop gives is true."""
        with self._inside(node) as chosen:
            if not (chosen and isinstance(node, _Loop)):
                return None
            always = literal(node.elt) == 1 or self._syntax.source(node.elt) == "true"
            return replace(chosen, claims=[*chosen.claims, *([] if always else self.claims([node.elt]))])

    def _extreme(self, node: ast.expr, least: bool) -> Noun | None:
        with self._inside(node) as chosen:
            if not (chosen and isinstance(node, _Loop)):
                return None
            value = self.noun(node.elt)
            far = f"the {'nearest' if least else 'furthest'} {chosen.sort()}"
            if value.gap is Gap.STRAIGHT and value.other == chosen.each:
                return Noun(f"distance from {far}", value.feature, value.owner)
            if value.owner != chosen.each or value.other:
                return None
            if value.is_distance:
                return Noun(f"the distance of {far}", value.feature)
            return Noun(
                f"the {'least' if least else 'greatest'} {value.words} of any {chosen.sort()}", value.feature
            )

    def _picked(self, node: ast.expr) -> Noun | None:
        with self._inside(node) as chosen:
            pair = node.elt if isinstance(node, _Loop) else None
            if not (chosen and isinstance(pair, ast.List | ast.Tuple) and len(pair.elts) == 2):
                return None
            key, least = _order(pair.elts[0])
            order, value = self.noun(key), self.noun(pair.elts[1])
            if not value.owner == order.owner == chosen.each or value.other or order.other:
                return None
            if chosen.is_one:
                words = f"the {chosen.sort()}"
            elif order.is_distance:
                words = f"the {'nearest' if least else 'furthest'} {chosen.sort()}"
            else:
                extreme = Claim(f"the {'least' if least else 'greatest'} {order.words}", chosen.each)
                words = f"the {chosen.sort(also=[extreme])}"
            return _of(value, chosen.things.one(words, chosen.visible_sort))

    def _or_else(self, node: ast.IfExp) -> Noun | None:
        """Return the attribute of one object, or of another where there is none of the first sort."""
        one, other = self._meaning(node.body), self._meaning(node.orelse)
        if not (isinstance(one, Noun) and isinstance(other, Noun) and one.owner and other.owner):
            return None
        if one.words != other.words or self._claim(node.test) != there_is(one.owner.sort, True):
            return None
        words = f"{one.owner.words} (or else {other.owner.words})"
        return _of(one, replace(one.owner, words=words, sort=f"{one.owner.sort} or {other.owner.sort}"))

    def _as_written(self, node: ast.expr) -> str:
        """Return a part's own text, in which the numbers that are compared or reckoned with can still be changed."""
        numbers = sorted(_numbers_in(node), key=lambda one: -one.col_offset)
        marks = {one: self._figures.mark(one, literal(one) or 0.0) for one in numbers}
        return self._syntax.replaced(marks, node)


def _of(noun: Noun, owner: Thing) -> Noun:
    return replace(noun, owner=owner, size_of=noun.size_of and replace(noun.size_of, owner=owner))


def _is_named(thing: Thing, owner: str, wanted: bool) -> Claim:
    return Claim(f"{'' if wanted else 'not '}the “{thing.attributes[owner].title}” one", thing, IS)


def _between(one: Noun, sign: type, other: Noun) -> Claim:
    is_own = one.owner and one.owner == other.owner and not other.other
    subject = Noun(one.in_full) if one.other else one
    return claim(subject, SIGNS[sign] + (f"its {other.words}" if is_own else other.in_full))


def _conjuncts(node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And):
        return [part for value in node.values for part in _conjuncts(value)]
    return [node]


def _order(key: ast.expr) -> tuple[ast.expr, bool]:
    """Return what a `pick` goes by, and whether it takes the least."""
    match key:
        case ast.BinOp(left=main, op=ast.Add(), right=ast.BinOp(left=weight, op=ast.Mult())) if (
            abs(literal(weight) or 1) <= TIE
        ):
            return _order(main)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return operand, False
    return key, True


def _is_truth(node: ast.expr) -> bool:
    is_seen = isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "seen"
    return is_seen or literal(node) == 1 or isinstance(node, ast.Compare | ast.BoolOp)


def _words_in(node: ast.expr) -> list[str | float]:
    """Return the word that a part is, or the words and numbers that it lists."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return [node.value]
    if not isinstance(node, ast.List | ast.Tuple):
        return []
    listed = [x if (x := literal(one)) is not None else next(iter(_words_in(one)), None) for one in node.elts]
    return [x for x in listed if x is not None] if None not in listed else []


def _numbers_in(node: ast.AST) -> Iterator[ast.expr]:
    """Yield the plain numbers in a part. An index is none, and a memory's are part of its name."""
    if isinstance(node, ast.Constant) and literal(node) is not None:
        yield node
    elif not (isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in RECALLS):
        for part in [node.value] if isinstance(node, ast.Subscript) else ast.iter_child_nodes(node):
            yield from _numbers_in(part)
