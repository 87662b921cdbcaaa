"""Textbook graphs and tables that several tests use."""

from fractions import Fraction
from pathlib import Path

import numpy as np

import daglens as dl
from daglens.tables.load import load_table
from daglens.tables.options import TableOptions

ROOT = Path(__file__).parent.parent
BERKELEY = ROOT / "examples" / "berkeley.csv"

G11 = "A -> C -> F -> Y; A <- B -> C; B -> Y; A -> D <- Y; D -> E"
G12 = "A <- U -> C -> Y; A -> M -> N -> Y; A -> K <- Y; K -> L"
# Every set that separates A and Y, each written as its letters.
SEPARATORS = [
    ("A; Y", [""]),
    ("A -> Y", []),
    ("A -> X -> Y", ["X"]),
    ("A <- X <- Y", ["X"]),
    ("A <- X -> Y", ["X"]),
    ("A -> X <- Y", [""]),
    ("A -> C -> F -> Y", ["C", "F", "CF"]),
    ("A <- B -> C -> F -> Y", ["B", "C", "F", "BC", "BF", "CF", "BCF"]),
    ("A -> C <- B -> Y", ["", "B", "BC"]),
    ("A -> D <- Y; D -> F", [""]),
    ("A <- U -> V -> Y", ["U", "V", "UV"]),
    ("A -> U <- V -> Y; U -> Z", ["", "V", "UV", "VZ", "UVZ"]),
    (G11, ["BC", "BF", "BCF"]),
    (G12, [back + front for back in ("C", "U", "CU") for front in ("M", "N", "MN")]),
]

TRAINING = {
    "P": [1, 1, 1, 1, 0, 0, 0, 0],
    "S": [1, 1, 0, 0, 1, 1, 0, 0],
    "E": [1, 0, 1, 0, 1, 0, 1, 0],
    "n": [210, 90, 80, 120, 105, 45, 140, 210],
}


def categorical_sample(graph, rows, seed, levels=3, concentration=0.7):
    """Rows from random probability tables on a graph whose nodes are listed parents first."""
    random, columns = np.random.default_rng(seed), {}
    for name in graph.nodes:
        parents = [columns[parent] for parent, child in graph.edges if child == name]
        combination = sum(codes * levels**at for at, codes in enumerate(parents))
        table = random.dirichlet([concentration] * levels, levels ** len(parents)).cumsum(axis=1)
        columns[name] = (random.random((rows, 1)) > table[combination, :-1]).sum(axis=1)
    return columns


def error_from(function, *arguments, **keywords):
    """The message of the DaglensError that the call must raise."""
    try:
        function(*arguments, **keywords)
    except dl.DaglensError as error:
        return str(error)
    raise AssertionError("no DaglensError was raised")


def decoded(data, **options):
    table = load_table(data, ["v"], TableOptions(**options))
    column, values = table.columns["v"], table.read("v").tolist()
    if column.categorical:
        return [column.levels[code] if code >= 0 else None for code in values]
    return [None if value != value else value for value in values]


MODELS = {
    "M1": "A <- Bernoulli(1/2); Y <- A + Bernoulli(1/2)",
    "M2": "A <- Bernoulli(1/2); X <- Bernoulli(1/4 + A/2); Y <- Bernoulli(1/4 + X/2)",
    "M3": "X <- Bernoulli(1/2); A <- X; Y <- X",
    "M4": "A <- Bernoulli(1/2); Y <- Bernoulli(1/2); X <- A * Y",
    "M5": "A <- Bernoulli(1/2); C <- A; F <- C; Y <- F",
    "M6": "A <- Bernoulli(1/2); B <- Bernoulli(1/2); C <- A + B; Y <- B",
    "M7": "X1 <- Normal(0, 1); X2 <- X1 + Normal(0, 1); X3 <- X1 + Normal(0, 1);"
    "X4 <- X3 - X2 + Normal(0, 1)",
    "M8": "Z <- Bernoulli(0.4); X <- Bernoulli(0.2 + 0.5*Z); Y <- Bernoulli(0.1 + 0.5*X)",
    "M9": (ROOT / "examples" / "vaccine.model").read_text(),
    "M10": "F <- Bernoulli(0.1); J <- Bernoulli(0.05);"
    "H <- Bernoulli(0.8 if F and J else 0.3 if F else 0.5 if J else 0.01)",
}
# Queries on them, with the result of each row.
TEXTBOOK_ANSWERS = [
    ("M1", "E[Y | A]", "1/2 3/2"),
    ("M2", "E[Y | A]", "3/8 5/8"),
    ("M3", "E[Y | A]", "0 1"),
    ("M4", "E[Y | X=0, A]", "1/2 0"),
    ("M5", "P(Y=1)", "1/2"),
    ("M5", "P(Y=1 | A=1)", "1"),
    ("M6", "P(Y=1 | C=1)", "1/2"),
    ("M6", "P(Y=1 | C=1, A=0)", "1"),
    ("M7", "Cov[X1, X4]", "0"),
    ("M7", "Var[X4]", "3"),
    ("M8", "P(Z, X, Y)", "0.432 0.048 0.048 0.072 0.108 0.012 0.112 0.168"),
    ("M8", "P(X=1)", "0.4"),
    ("M8", "P(Y=1)", "0.3"),
    ("M9", "P(I=1)", "0.1"),
    ("M9", "P(V=1)", "0.52"),
    ("M9", "P(I=1 | V)", "1/8 1/13"),
    ("M9", "P(I=1 | O, V)", "0.10 0.04 0.30 0.12"),
    ("M9", "P(I=1 | do(V))", "0.16 0.064"),
    ("M9", "P(I=1 | V=1, do(O=0))", "0.04"),
    ("M10", "P(H=1)", "0.06355"),
    ("M10", "P(J=1 | H=1)", "530/1271"),
    ("M10", "P(J=1 | H=1, F)", "50/69 8/65"),
]

FLOOD = """network levee {
}
variable wind {
  type discrete [ 2 ] { low, high };
}
variable tide {
  type discrete [ 2 ] { out, in };
}
variable flood {
  type discrete [ 2 ] { yes, no };
}
probability ( wind ) {
  table 0.7, 0.3;
}
probability ( tide ) {
  table 0.6, 0.4;
}
probability ( flood | wind, tide ) {
  (high, in) 0.9, 0.1;
  (low, in) 0.2, 0.8;
  (high, out) 0.3, 0.7;
  (low, out) 0.0, 1.0;
}
"""


def random_network(seed, size=6, zeros=0.2, most_states=4):
    """Tables of floats, some entries 0, and some variables with one state."""
    random, tables = np.random.default_rng(seed), {}
    for name in (f"v{number}" for number in random.permutation(size)):
        parents = [other for other in tables if random.random() < min(0.45, 2 / len(tables))][:4]
        random.shuffle(parents)
        shape = [*(len(tables[p].states) for p in parents), random.integers(1, most_states + 1)]
        cells = random.random(shape) * (random.random(shape) > zeros)
        cells[..., 0] += cells.sum(axis=-1) == 0
        states = [f"s{k}" for k in range(shape[-1])]
        tables[name] = dl.ProbabilityTable(states, cells / cells.sum(-1, keepdims=True), parents)
    return dl.Model(tables)


def random_structural_model(seed, size=5):
    """Its text, and for each variable a Python function with the chances of its own noise."""
    random, lines, functions = np.random.default_rng(seed), [], {}
    shapes = [
        ("{a} + {e}", lambda a, b, e: a + e),
        ("({a} + {b} + {e}) % 2", lambda a, b, e: (a + b + e) % 2),
        ("{a} xor {b}", lambda a, b, e: int(bool(a) != bool(b))),
        ("{a} if {e} else {b}", lambda a, b, e: a if e else b),
        ("max({a}, {e}) - {b}", lambda a, b, e: max(a, e) - b),
        ("{a} > {b} or not {e}", lambda a, b, e: int(a > b or not e)),
        ("{a} * {e} / 2", lambda a, b, e: Fraction(a * e, 2)),
    ]
    for number in range(size):
        p = Fraction(int(random.integers(1, 4)), 4)
        text, function = shapes[random.integers(len(shapes))]
        a, b = (f"v{k}" for k in random.integers(max(number, 1), size=2))
        if number == 0 or random.random() < 0.2:
            text, function, a, b = "{e}", lambda a, b, e: e, None, None
        lines.append(f"v{number} <- " + text.format(a=a, b=b, e=f"Bernoulli({p})"))
        functions[f"v{number}"] = function, a, b, p
    random.shuffle(lines)
    return "\n".join(lines), functions
