"""An R script that makes one graph, and perhaps marks it: `g <- dagitty('...')`, and so on."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from daglens.errors import DaglensError, ParseError, quoted
from daglens.formats.graphs import ggdag
from daglens.formats.graphs.r_syntax import (
    Token,
    Tokens,
    Value,
    calls,
    constant,
    named,
    split,
    tokens_of,
)
from daglens.graphs.classes.graph_class import AnyGraph

_MAKERS = ("dagitty", "dagify", "model2network", "grViz")
_MAKER_CALL = re.compile(rf"\b({'|'.join(_MAKERS)})\s*\(")
_NOT_CODE = re.compile(r'"(?:\\.|[^"\\\n])*+"|#.*|(?<!:)//.*|/\*[\s\S]*?\*/')
_SETTERS = {
    "exposures": "exposure",
    "outcomes": "outcome",
    "latents": "latent",
    "adjustedNodes": "adjusted",
}
# Functions that show or question a graph, and leave its edges and marks as they are.
_HARMLESS = re.compile(
    r"(ggdag|theme|geom|scale|node|coord|expand|query)(_\w+)?|(as_)?tidy_dagitty|as\.dagitty"
    r"|dag_(label|paths|adjustment_sets)|ggplot|plot|print|graphLayout|drawdag|labs|ggtitle|guides"
    r"|adjustmentSets|impliedConditionalIndependencies|paths|localTests|instrumentalVariables"
)
_ASSIGNS, _PIPES = ("<-", "<<-", "="), ("|>", "%>%", "+")


def recognises(text: str) -> bool:
    return bool(_MAKER_CALL.search(text) and _MAKER_CALL.search(_NOT_CODE.sub("", text)))


def read(text: str, parse_graph: Callable[[str], AnyGraph]) -> AnyGraph:
    """`parse_graph` is for the text inside a call."""
    script = _Script(text, parse_graph)
    for statement in split(tokens_of(text), "\n", ";"):
        script.follow(statement)
    if script.graph is None:
        raise DaglensError("This R script has no call of dagitty() or dagify().")
    return script.graph


@dataclass
class _Script:
    """In R only an assignment changes a graph, so every other statement can be passed over."""

    text: str
    parse_graph: Callable[[str], AnyGraph]
    graph: AnyGraph | None = None
    holder: str | None = None  # the variable that has the graph
    variables: dict[str, Value] = field(default_factory=dict)

    def error(self, token: Token, problem: str) -> ParseError:
        return ParseError.at(self.text, token.offset, problem)

    def follow(self, statement: Tokens) -> None:
        target, value = _sides(statement)
        name = target[0].text if len(target) == 1 else None
        if makers := [call for call in calls(statement) if call[0].text in _MAKERS]:
            if self.graph is not None or len(makers) > 1:
                problem = "this is a second graph. Keep only the one to be read."
                raise self.error(makers[-1][0], problem)
            self._require_unchanged(value, makers[0][0])
            self.graph, self.holder = self._made(*makers[0]), name
        elif name is not None and name == self.holder:
            if not (sources := [token for token in _flat(value) if self._is_holder(token)]):
                raise self.error(target[0], f"{quoted(name)} is replaced by something else here.")
            self._require_unchanged(value, sources[0])
        elif name is not None:
            self.variables.pop(name, None)
            if (known := constant(value, self.variables)) is not None:
                self.variables[name] = known
        elif self.graph is not None and any(map(self._is_holder, _flat(target))):
            self.graph = self._marked(self.graph, target, value)
        else:
            self._require_no_inner_change(statement)
            self.variables.pop(target[0].text if target else "", None)

    def _is_holder(self, token: Token) -> bool:
        return token.kind == "name" and token.text == self.holder

    def _made(self, function: Token, bracket: Token) -> AnyGraph:
        if function.text == "dagify":
            return ggdag.from_arguments(self.text, bracket.inside, self.variables)
        for key, given in map(named, split(bracket.inside, ",")):
            content = constant(given, self.variables)
            if key in (None, "x", "string", "diagram") and isinstance(content, str):
                # Blank lines stand for those before it, so that an error has the script's line.
                return self.parse_graph("\n" * self.text.count("\n", 0, given[0].offset) + content)
        raise self.error(function, f"{function.text}() needs its graph as one quoted text.")

    def _require_unchanged(self, value: Tokens, source: Token) -> None:
        """Refuses any function, round `source` or piped after it, that might alter the graph."""
        around = [
            function
            for function, bracket in calls(value)
            if any(token is source for token in _flat(bracket.inside))
        ]
        for function in around + [step[0] for step in split(value, *_PIPES)[1:]]:
            if not _HARMLESS.fullmatch(function.text):
                raise self._not_understood(function)

    def _require_no_inner_change(self, statement: Tokens) -> None:
        """Refuses an assignment to the graph in a loop or a branch, or through a pipe."""
        if self._is_holder(statement[0]) and any(token.is_sign("%<>%") for token in statement):
            raise self._not_understood(statement[1])
        for block in _flat(statement):
            for inner in split(block.inside, "\n", ";") if block.text == "{" else ():
                if any(map(self._is_holder, _flat(_sides(inner)[0]))):
                    raise self._not_understood(statement[0])

    def _marked(self, graph: AnyGraph, target: Tokens, value: Tokens) -> AnyGraph:
        setter, given = target[0], constant(value, self.variables)
        if setter.text == "coordinates":
            return graph.replace(positions={**graph.positions, **ggdag.coordinates(given, graph)})
        if setter.text not in _SETTERS or len(target) != 2:
            raise self._not_understood(setter)
        if (names := ggdag.names_in(given)) is None:
            raise self.error(setter, f'{setter.text}() needs names, as in c("a", "b").')
        for name in names:
            if name not in graph:
                raise self.error(value[0], f"{quoted(name)} is not in the graph.")
        return graph.replace(**{_SETTERS[setter.text]: names})

    def _not_understood(self, token: Token) -> ParseError:
        return self.error(
            token,
            f"{quoted(token.text)} may change the graph, and daglens does not run R. Take it out, "
            "or print the finished graph in R and use that text.",
        )


def _sides(statement: Tokens) -> tuple[Tokens, Tokens]:
    """What is assigned to, if anything, and the value."""
    for at, token in enumerate(statement):
        if token.is_sign(*_ASSIGNS):
            return statement[:at], statement[at + 1 :]
        if token.is_sign("->", "->>"):
            return statement[at + 1 :], statement[:at]
    return [], statement


def _flat(tokens: Tokens) -> list[Token]:
    return [part for token in tokens for part in (token, *_flat(token.inside))]
