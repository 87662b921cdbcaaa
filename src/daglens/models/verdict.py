"""The answer to a question of independence in a model, with its proof."""

from dataclasses import dataclass

from daglens.display import Displayable
from daglens.models.values import Number
from daglens.statement import Statement

BY_SEPARATION, BY_COMPUTATION = "by d-separation", "by computation"
CLEAR = 1e-9  # a difference between floats that no rounding explains

Contrast = tuple[tuple[str, Number], ...]  # quantities that independence would make equal


@dataclass(frozen=True, repr=False)
class Independence(Displayable):
    """True if the statement holds. If it does not, `contrast` has the numbers that show it."""

    statement: Statement
    independent: bool
    proof: str
    contrast: Contrast = ()

    def __bool__(self) -> bool:
        return self.independent

    def __repr__(self) -> str:
        return f"<{'Independent' if self else 'Dependent'}: {self.proof}>"


def contrast_text(contrast: Contrast) -> str:
    def shown(number: Number, digits: int) -> str:
        exact = not isinstance(number, float) and max(map(abs, number.as_integer_ratio())) < 1e150
        return str(number) if exact else f"{float(number):.{digits}g}"

    digits = next(
        (d for d in range(4, 18) if len({shown(n, d) for _, n in contrast}) == len(contrast)), 17
    )
    text = ", but ".join(f"{name} = {shown(number, digits)}" for name, number in contrast)
    return text if len(contrast) > 1 else f"{text}, which is not 0"
