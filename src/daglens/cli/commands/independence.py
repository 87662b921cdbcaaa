"""Commands about independence in a model."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated

import typer

import daglens as dl
from daglens.cli.arguments import (
    GraphArgument,
    JsonFlag,
    LimitOption,
    ModelArgument,
    OutputOption,
    PopulationFlag,
    XArgument,
    YArgument,
    chosen,
    ends,
    load_dag,
    load_model,
    print_json,
    refuse_overwriting,
    show,
)

ConditionOption = Annotated[
    list[str] | None, typer.Option("--given", "-g", metavar="Z", help="Condition on these.")
]


def independent(
    model: ModelArgument,
    x: XArgument = None,
    y: YArgument = None,
    given: ConditionOption = None,
    population: PopulationFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Decide and prove whether variables are independent in a model.

    \b
    Example:
      daglens independent "A <- Bernoulli(1/2); B <- Bernoulli(1/2); C <- A + B" A B --given C
    """
    m = load_model(model)
    question = *ends(m.graph, x, y), chosen(m.graph, given) or ()
    show(dl.independent(m, *question, population=population), as_json)


def witness(
    graph: GraphArgument,
    x: XArgument = None,
    y: YArgument = None,
    given: ConditionOption = None,
    population: PopulationFlag = False,
    output: OutputOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Build a model on a graph in which X and Y are dependent.

    If they are d-separated, it says why there is none.

    \b
    Example:
      daglens witness "flu -> ward <- sprain; ward -> bill" flu sprain --given bill
    """
    refuse_overwriting([output], graph)
    g = load_dag(graph, "A witness")
    question = *ends(g, x, y), chosen(g, given) or ()
    try:
        m = dl.witness(g, *question, population=population)
    except dl.NoWitnessError as reason:
        print_json({"exists": False, "reason": str(reason)}) if as_json else print(reason)
        return
    if output:
        dl.write_model(m, output)
    if as_json:
        print_json({"exists": True, "model": m.text, "dependence": dl.independent(m, *question)})
    elif not output:
        print(m)


def faithful(
    model: ModelArgument,
    max_given: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Search conditioning sets of up to N.")
    ] = None,
    population: PopulationFlag = False,
    limit: LimitOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Find a model's independences that its graph does not show.

    It also verifies those that the graph does show: the Markov properties.

    \b
    Example:
      daglens faithful "X <- Normal(0, 1); M <- X + Normal(0, 1); Y <- M - X + Normal(0, 1)"
    """
    m = load_model(model)
    markov = dl.markov_properties(m, max_given, population=population)
    found = dl.unfaithful(m, max_given, population=population)
    if as_json:
        verdict = False if found else None if found.undecided else True
        print_json({"faithful": verdict, "unfaithful": found, "markov": markov})
    else:
        show(replace(markov, whose=None), False, limit)  # the second part says it for both
        print()
        show(found, False, limit)


COMMANDS: list[Callable[..., None]] = [independent, witness, faithful]
