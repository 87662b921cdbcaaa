"""What the user's drawing says of an edit: how far it runs against it, and what it costs."""

from functools import cached_property

from daglens.checking.repairs.edits import CONFOUND, Edit
from daglens.checking.repairs.result import Option
from daglens.graphs.graph import Graph
from daglens.identification.adjustment import adjustment_sets
from daglens.identification.adjustment_check import check_adjustment
from daglens.identification.instruments import Instrument, instruments

# How much there is against an edit, from least to most.
NONE, CONFOUNDS_A_ROOT, CAUSES_A_ROOT, FROM_THE_OUTCOME, OUTCOME_CAUSES_A_COVARIATE = range(5)


class Drawing:
    def __init__(self, g: Graph) -> None:
        self.graph = g
        ends = g.exposure | g.outcome
        self._has_effect = bool(
            g.exposure and g.outcome and not (g.exposure & g.outcome or g.selected & ends)
        )

    @cached_property
    def adjustment(self) -> frozenset[str] | None:
        """The adjusted marks, or else a minimal set; None without an effect to estimate."""
        g = self.graph
        if not self._has_effect:
            return None
        return g.adjusted - g.exposure - g.outcome or next(adjustment_sets(g), None)

    @cached_property
    def instruments(self) -> tuple[Instrument, ...]:
        g = self.graph
        is_one_effect = self._has_effect and len(g.exposure) == 1 == len(g.outcome)
        return tuple(instruments(g)) if is_one_effect else ()

    def option(self, edit: Edit, edited: Graph) -> Option:
        drawn = {each.variable for each in self.instruments}
        left = tuple(e for e in instruments(edited) if e.variable in drawn) if drawn else ()
        if self.adjustment is None:
            return Option(edit, edited, None, None, left)
        valid = check_adjustment(edited, given=self.adjustment).valid
        instead = None if valid else next(adjustment_sets(edited), None)
        return Option(edit, edited, valid, instead, left)

    def objection(self, edit: Edit, before: Graph, after: Graph) -> int:
        g = self.graph
        if g.outcome and (caused := after.descendants(g.outcome) - before.descendants(g.outcome)):
            earlier = g.ancestors(g.exposure | g.outcome) | g.exposure | g.adjusted
            return OUTCOME_CAUSES_A_COVARIATE if caused & earlier else FROM_THE_OUTCOME
        heads = (edit.tail, edit.head) if edit.kind == CONFOUND else (edit.head,)
        if not (roots := [name for name in heads if not (g.parents(name) or g.spouses(name))]):
            return NONE
        # Causes that are drawn as given from outside, such as age and sex, may well be related.
        are_causes = all(g.children(name) for name in roots)
        return CONFOUNDS_A_ROOT if edit.kind == CONFOUND and are_causes else CAUSES_A_ROOT
