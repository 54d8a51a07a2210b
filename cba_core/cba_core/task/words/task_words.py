"""Says the statements and conditions of one task in words."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from cba_core.task.feature import Feature
from cba_core.task.groups import Group
from cba_core.task.parameter import Parameter
from cba_core.task.statements import Definition, Statement
from cba_core.task.words import wording
from cba_core.task.words.nouns import NUMBER, Noun, values_of, vocabulary
from cba_core.task.words.sentence import Sentence


class Words:
    """Holds what a task calls things.

    Args:
        features, groups, parameters: Those of the task.
        defined: The unit of each definition, by its name.
        describe: What puts a choice into words.
    """

    def __init__(
        self,
        features: Sequence[Feature],
        groups: Sequence[Group],
        defined: Mapping[str, str],
        parameters: Mapping[str, Sequence[Parameter]],
        describe: Callable[[str], str],
    ) -> None:
        self.vocabulary = vocabulary(features, groups)
        self.vocabulary |= {name: Noun(name, replace(NUMBER, unit=unit)) for name, unit in defined.items()}
        self._parameters, self._describe = parameters, describe
        self._said: dict[Statement, Sentence] = {}
        self._clauses: dict[str, str] = {}

    def of(self, said: Statement) -> Sentence:
        """Return a rule or a definition as a sentence. It need not have been stated yet."""
        if said not in self._said:
            self._said[said] = self._sentence(said)
        return self._said[said]

    def clause(self, condition: str) -> str:
        if condition not in self._clauses:
            self._clauses[condition] = str(wording.condition(condition, self.vocabulary))
        return self._clauses[condition]

    def _sentence(self, said: Statement) -> Sentence:
        if isinstance(said, Definition):
            return wording.definition(said.name, said.expression, self.vocabulary)
        if said.do:
            return wording.rule(said.when, self._describe(said.do), self.vocabulary, is_last=said.adopted)
        values = values_of(said.never, self._parameters.get(said.never, ()))
        return wording.rule(said.when, f"never {said.never}", values | self.vocabulary, forbids=True)
