"""What a causal diagram implies, whether your data contradicts it, and what to change.

Names load on first use, so that a question about a graph never waits for the table libraries.
Type checkers read them from `__init__.pyi`.
"""

from importlib import import_module
from typing import Any

from daglens import forks  # noqa: F401  (it must be listening before any fork)

_EXPORTS = {
    "errors": "CycleError DaglensError DataError ImpossibleEvidenceError LimitError NotExactError "
    "ParseError UnknownNameError",
    "statement": "Statement",
    "graphs.graph": "Graph",
    "graphs.separation": "d_separated d_separated_many",
    "graphs.implications": "Implications implications",
    "graphs.paths": "Path",
    "graphs.explain": "Explanation explain",
    "graphs.separators": "Separators separators",
    "graphs.factorization": "Factorization factorize",
    "graphs.adjustment": "AdjustmentCheck AdjustmentSets adjustment_sets check_adjustment",
    "graphs.alternatives": "Instrument front_door_sets instruments",
    "graphs.roles": "roles",
    "graphs.equivalence": "Equivalence EquivalenceClass equivalence_class equivalent",
    "stats.result": "IndependenceResult",
    "stats.independence": "independence_test",
    "models.mechanism": "ProbabilityTable",
    "models.model": "Model",
    "models.queries": "Moments covariance expectation log_probability marginals posterior "
    "probability",
    "models.estimates": "Estimate",
    "models.sampling": "sample",
    "models.fitting": "fit",
    "models.answers": "Answer query",
    "models.risks": "RiskComparison compare_risks",
    "models.verdict": "Independence",
    "models.independence": "independent",
    "models.witness": "NoWitnessError witness",
    "models.faithfulness": "Unfaithfulness markov_properties unfaithful",
    "models.random_models": "random_model",
    "formats.model_files": "format_model parse_model read_model write_model",
    "formats.samples": "write_sample",
    "analysis.check": "Report check repairs",
    "analysis.repairs": "Repair Repairs",
    "analysis.discovery.search": "discover",
    "analysis.discovery.result": "Discovery",
    "formats.graph_files": "format_graph parse_graph read_graph write_graph",
    "formats.networkx": "from_networkx to_networkx",
    "views.drawing": "Drawing draw",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        from importlib.metadata import version

        return version("daglens")
    if name not in _HOMES:
        raise AttributeError(f"module 'daglens' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"daglens.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
