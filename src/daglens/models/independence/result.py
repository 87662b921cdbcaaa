"""The answer to a question of independence in a model, with its proof."""

import math
from dataclasses import dataclass

from daglens._util.display import Displayable
from daglens.models.selection import Whose
from daglens.models.values import Number, log_of
from daglens.statement import Statement

BY_SEPARATION, BY_COMPUTATION = "by d-separation", "by computation"
ROUNDING_TOLERANCE = 1e-9  # a difference between floats that no rounding explains

Contrast = tuple[tuple[str, Number], ...]  # quantities that independence would make equal


@dataclass(frozen=True, repr=False)
class Independence(Displayable):
    """True if the statement holds. If it does not, `contrast` has the numbers that show it."""

    statement: Statement
    independent: bool
    proof: str
    contrast: Contrast = ()
    whose: Whose | None = None

    def __bool__(self) -> bool:
        return self.independent

    def __repr__(self) -> str:
        return f"<{'Independent' if self else 'Dependent'}: {self.proof}>"


def contrast_text(contrast: Contrast) -> str:
    """In fractions if they are short, and otherwise in as many digits as tell them apart."""
    names, numbers = zip(*contrast, strict=True)
    shown = list(map(str, numbers)) if all(map(_is_short, numbers)) else []
    for digits in () if shown else range(4, 18):
        if len(set(shown := [f"{float(number):.{digits}g}" for number in numbers])) == len(shown):
            break
    text = ", but ".join(f"{name} = {number}" for name, number in zip(names, shown, strict=True))
    if len(set(shown)) < len(shown):
        return (
            f"{text} with a difference of about "
            f"1e{log_of(abs(numbers[0] - numbers[1])) / math.log(10):.0f}"
        )
    return text if len(contrast) > 1 else f"{text}, which is not 0"


def _is_short(number: Number) -> bool:
    return not isinstance(number, float) and number.as_integer_ratio()[1] < 100_000
