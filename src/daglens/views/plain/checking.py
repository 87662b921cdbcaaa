"""A check's report and repairs, as plain types."""

from typing import Any

from daglens.checking.check import Report
from daglens.checking.power import Power
from daglens.checking.repairs.result import Option, Repair
from daglens.graphs.diagram import DAG
from daglens.views.plain.convert import attributes, plain_form, public_fields


@plain_form.register
def _report(found: Report, _limit: int | None) -> dict[str, Any]:
    return public_fields(found) | {"repairs": found.repairs if found.graph.kind == DAG else None}


@plain_form.register
def _repair(found: Repair, _limit: int | None) -> dict[str, Any]:
    return attributes(found, "pair", "kind") | public_fields(found)


@plain_form.register
def _option(found: Option, _limit: int | None) -> dict[str, Any]:
    return attributes(found, "edit", "adjustment_valid", "adjust_for", "instruments")


@plain_form.register
def _power(found: Power, _limit: int | None) -> dict[str, Any]:
    return {"median": found.median} | public_fields(found)
