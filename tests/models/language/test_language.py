import math
import random
import re
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import daglens as dl

import oracles
from cases import error_from, random_structural_model


def test_exact_answers_agree_with_running_every_value_of_the_noise():
    for seed in range(60):
        (text, functions), rng = random_structural_model(seed), random.Random(seed)
        model = dl.parse_model(text)
        do = {rng.choice(list(functions)): rng.choice([0, 1, 3])} if seed % 2 else {}
        joint = oracles.joint_of_noise(functions, do)
        row, _ = rng.choice(joint)
        given = {name: row[name] for name in rng.sample(list(row), rng.randint(0, 2))}
        total = oracles.mass(joint, given)
        kept = [(each, p / total) for each, p in joint if oracles.mass([(each, 1)], given)]
        assert dl.probability(model, row, given, do) == oracles.mass(kept, row)
        for name, found in dl.marginals(model, given, do).items():
            assert sum(found.values()) == 1
            assert found == {state: oracles.mass(kept, {name: state}) for state in found}
            assert dl.expectation(model, name, given, do) == sum(r[name] * p for r, p in kept)


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("0.1 + 0.2 == 0.3", 1),
        ("-2^2 + 2**-1", Fraction(-7, 2)),
        ("2^3^2", 512),
        ("12 / 3 / 2 - 1 - 1", 0),
        ("7 // 2 + 7 % 2 * 10", 13),
        ("1 or 0 and 0", 1),
        ("not 1 == 2", 1),
        ("1 xor 1 xor 2", 1),
        ("if 0 then 1 else if 1 then 2 else 3", 2),
        ("ifelse(2 ≥ 3, 1, min(5, 4, 6))", 4),
        ("3 \N{MINUS SIGN} 1 \N{MULTIPLICATION SIGN} 2", 1),
        ("abs(-1.5e1) + floor(2.5) + ceil(2.5)", 20),
        ("sqrt(1/4) + 8^(1/3) + exp(0) + log(1) + logistic(0)", 4),
        ("(1 +  # a comment\n 2)", 3),
    ],
)
def test_arithmetic_exactly_and_in_simulation(expression, value):
    assert dl.expectation(dl.parse_model(f"x <- {expression}"), "x") == value
    if "0.3" not in expression and "#" not in expression:
        # Adding noise of no size to each number keeps it from being worked out in advance.
        noisy = re.sub(r"(?<![\w.])\d[\d.e]*", r"(\g<0> + 0*z)", expression)
        model = dl.parse_model(f"z <- Normal(0, 1); x <- {noisy}")
        assert dl.sample(model, 5)["x"].to_list() == pytest.approx([value] * 5)


@pytest.mark.parametrize(
    ("draw", "law"),
    [
        ("Bernoulli(0.3)", stats.bernoulli(0.3)),
        ("Categorical(0.25, 0.5, 0.25)", stats.binom(2, 0.5)),
        ("Binomial(7, 1/3)", stats.binom(7, 1 / 3)),
        ("DiscreteUniform(-2, 3)", stats.randint(-2, 4)),
        ("Poisson(2.5)", stats.poisson(2.5)),
        ("Normal(1, 2)", stats.norm(1, 2)),
        ("Uniform(-1, 4)", stats.uniform(-1, 5)),
        ("Exponential(1/2)", stats.expon(scale=2)),
    ],
)
def test_each_distribution_exactly_and_in_simulation(draw, law):
    model = dl.parse_model(f"x <- {draw}; y <- 1 - 2*x; z <- Normal(0, 1); w <- {draw} + 0*z")
    assert dl.expectation(model, "y") == pytest.approx(1 - 2 * law.mean())
    assert dl.covariance(model, "x", "y") == pytest.approx(-2 * law.var())
    assert dl.covariance(model, "w", "w") == pytest.approx(law.var())
    assert dl.query(model, "P(y >= -1)").value == pytest.approx(law.cdf(1))
    assert dl.query(model, "P(x > 0, x <= 2)").value == pytest.approx(law.cdf(2) - law.cdf(0))
    rows = dl.sample(model, 40_000, seed=1)
    for name in "xw":
        assert (rows[name] <= 1).mean() == pytest.approx(law.cdf(1), abs=0.012)
        assert rows[name].var() == pytest.approx(law.var(), rel=0.06)


def test_the_graph_is_read_off_the_assignments():
    model = dl.parse_model(
        """
        "blood pressure" = age + u + e   # in any order
        noise u <- Normal(0, 1); noise e <- Normal(0, 1)
        noise v <- u + Normal(0, 1)
        stroke ~ Bernoulli(logistic(`blood pressure` + v))
        age := Uniform(0, 1)
        """
    )
    expected = 'age -> "blood pressure" -> stroke; "blood pressure" <-> stroke'
    assert model.graph == dl.parse_graph(expected)
    assert dl.sample(model, 2).columns == ["blood pressure", "stroke", "age"]
    assert "hidden noise" in error_from(dl.expectation, model, "u")


def test_fractions_for_finite_models_and_floats_for_others():
    assert dl.probability(dl.parse_model("a <- Bernoulli(0.4)"), {"a": 1}) == Fraction(2, 5)
    for text in ("a <- Bernoulli(logistic(1))", "a <- Bernoulli(0.4); b <- Normal(a, 1)"):
        assert type(dl.probability(dl.parse_model(text), {"a": 1})) is float


def test_linear_gaussian_answers_agree_with_matrix_algebra():
    for seed in range(15):
        rng = np.random.default_rng(seed)
        slopes = np.tril(rng.integers(-2, 3, (6, 6)), -1) / 2
        means, sds = rng.integers(-3, 4, 6), rng.integers(1, 4, 6)
        lines = [
            f"v{i} <- Normal({means[i]}, {sds[i]})"
            + "".join(f" + {slopes[i, j]}*v{j}" for j in range(i) if slopes[i, j])
            for i in range(6)
        ]
        model, (y, a, b, c, *_) = dl.parse_model("\n".join(lines)), rng.permutation(6)
        slopes[c], means[c], sds[c] = 0, 2, 0
        total = np.linalg.inv(np.eye(6) - slopes)
        mean, cov = total @ means, total * sds**2 @ total.T
        weights = np.linalg.solve(cov[np.ix_([a, b], [a, b])], cov[[a, b], y])
        given, do = {f"v{a}": 1, f"v{b}": -0.5}, {f"v{c}": 2}
        found = dl.posterior(model, f"v{y}", given, do)
        assert found.mean == pytest.approx(mean[y] + weights @ ([1, -0.5] - mean[[a, b]]))
        assert found.variance == pytest.approx(cov[y, y] - weights @ cov[[a, b], y])
        line = dl.query(model, f"E[v{y} | v{a}, v{b}]", do=do).value
        assert list(map(float, line.slopes.values())) == pytest.approx(weights)
        rows = dl.sample(model, 20_000, seed, given, do)
        assert rows[f"v{y}"].mean() == pytest.approx(found.mean, abs=4 * found.sd / 141)
        assert rows[f"v{y}"].std() == pytest.approx(found.sd, rel=0.03)


def test_finite_causes_of_continuous_effects():
    model = dl.parse_model(
        "z <- Bernoulli(1/2); a <- Bernoulli(1/4 + z/2); y <- 2*a + 4*z + Normal(0, 1);"
        "n <- Poisson(1 + a)"
    )
    assert dl.expectation(model, "y", {"a": 1}) == 5
    assert dl.expectation(model, "y", do={"a": 1}) == 4
    cells = {(0, 0): 3, (0, 1): 1, (1, 0): 1, (1, 1): 3}
    weights = {
        (z, a): k * stats.norm.pdf(2.5, 2 * a + 4 * z) * stats.poisson.pmf(3, 1 + a)
        for (z, a), k in cells.items()
    }
    exact = (weights[0, 1] + weights[1, 1]) / sum(weights.values())
    given = {"y": 2.5, "n": 3}
    assert dl.probability(model, {"a": 1}, given) == pytest.approx(exact)
    estimate = dl.probability(model, {"a": 1}, given, samples=100_000, seed=0)
    assert abs(estimate - exact) < 4 * estimate.standard_error < 0.02
    assert dl.sample(model, 20_000, 0, given)["a"].mean() == pytest.approx(exact, abs=0.012)


def test_a_given_cause_needs_no_linear_past():
    model = dl.parse_model(
        "u <- Uniform(0, 1); x <- exp(u); a <- Bernoulli(logistic(x)); y <- a + x^2 + Normal(0, 1)"
    )
    assert dl.expectation(model, "y", {"x": 2, "a": 1}) == 5
    assert dl.probability(model, {"a": 1}, {"x": 2}) == pytest.approx(1 / (1 + math.exp(-2)))
    assert "probability zero" in error_from(dl.expectation, model, "y", {"u": 7})


def test_simulation_is_only_on_request():
    model = dl.parse_model("x <- Normal(0, 1); y <- x^2 + Normal(0, 1)")
    with pytest.raises(dl.NotExactError, match=r'"y": it is not linear.*--samples'):
        dl.expectation(model, "y")
    assert "not known to be linear" in error_from(dl.query, model, "E[y | x]")
    estimate = dl.expectation(model, "y", samples=30_000, seed=1)
    assert estimate.standard_error == pytest.approx(0.01, rel=0.1)
    assert abs(estimate - 1) < 0.04
    uniform = dl.parse_model("a <- Uniform(0, 1); b <- a + Uniform(0, 1)")
    assert "not all normal" in error_from(dl.expectation, uniform, "a", {"b": 0.5})


def test_a_fault_counts_only_where_it_can_occur():
    model = dl.parse_model("a <- Bernoulli(1/2); b <- a; c <- Bernoulli(1/2 + a - b)")
    assert dl.probability(model, {"c": 1}) == Fraction(1, 2)
    assert "when a=1, b=0" in error_from(dl.probability, model, {"c": 1}, do={"b": 0})
    guarded = dl.parse_model("n <- Poisson(1); r <- 1/n if n > 0 else 0; s <- n != 0 and 1/n < 1")
    assert dl.sample(guarded, 1_000, 0)["r"].max() == 1
    drifting = dl.parse_model("x <- Normal(0, 1)\ny <- Bernoulli(1/2) if x < 1 else Bernoulli(x)")
    assert "line 2, column 35: in y, the probability 1." in error_from(dl.sample, drifting, 99, 0)


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        ("a <- Bernoulli(1/2)\nb <- Bernoulli(1/2 + a)", (2, 6), "1.5 is outside [0, 1] when a=1"),
        ("a <- Bernoulli(1/2)\nb <- 1/a", (2, 7), "division by zero when a=0"),
        ("x <- Normal(0, 1); y <- x / (1 - 1)", (1, 27), "division by zero"),
        ("age <- 1\nb <- 2 + aeg", (2, 10), '"aeg" is not defined. Did you mean "age"'),
        ("a <- b\nb <- a", (1, 1), "a -> b -> a"),
        ("a <- a + 1", (1, 1), "a -> a"),
        ("a <- 1\n\na <- 2", (3, 1), "assigned twice; first on line 1"),
        ("a <- Bernouli(1/2)", (1, 6), "Did you mean Bernoulli"),
        ("a <- Normal(0)", (1, 6), "(mean, standard deviation), not 1"),
        ("a <- Normal(0, -1)", (1, 6), "negative"),
        ("a <- Categorical(0.5, 0.4)", (1, 6), "do not sum to 1"),
        ("a <- 1; b <- 2 a", (1, 16), "product with *"),
        ("a <- (1 + 2\nb <- 3", (1, 6), "never closed"),
        ("a <- 1 +", (1, 9), "ends early"),
        ("a <- 1; noise e <- a", (1, 20), "cannot depend"),
        ("a <- __import__('os')", (1, 17), "unexpected"),
        ("a <- 9^9^9", (1, 7), "limit of 1,000"),
        ("a <- 1e999", (1, 6), "limit"),
        ("a <- DiscreteUniform(1, 10^9)", (1, 6), "limit of 1,000,000"),
        ("a <- " + "(" * 5_000 + "1" + ")" * 5_000, (1, 106), "nested deeper"),
        ("b <- 1; a <- " + "-" * 5_000 + "b", (1, 4_913), "nested deeper"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_text_is_located(text, place, message):
    with pytest.raises(dl.ParseError) as caught:
        dl.parse_model(text)
    assert message in str(caught.value)
    assert (caught.value.line, caught.value.column) == place


def test_what_grows_without_bound_is_refused_or_answered_another_way():
    squares = ["x0 <- 1/3 + Bernoulli(1/2)", *(f"x{k + 1} <- x{k} * x{k}" for k in range(40))]
    assert "limit" in error_from(dl.parse_model, "\n".join(squares))
    doubling = [
        "x0 <- Bernoulli(1/2)",
        *(f"x{k + 1} <- 2*x{k} + Bernoulli(1/2)" for k in range(40)),
    ]
    model = dl.parse_model("\n".join(doubling))
    assert dl.expectation(model, "x40") == (2**41 - 1) / 2
    with pytest.raises(dl.LimitError):
        dl.posterior(model, "x40")
    assert dl.sample(model, 100, 0)["x40"].n_unique() == 100


def test_a_long_chain_stays_exact():
    lines = ["x0 <- Bernoulli(1/2)", *(f"x{k + 1} <- Bernoulli(1/4 + x{k}/2)" for k in range(199))]
    found = dl.probability(model := dl.parse_model("\n".join(lines)), {"x199": 1}, {"x0": 1})
    assert found == Fraction(1, 2) + Fraction(1, 2**200)
    assert dl.independent(model, "x0", "x199").proof.endswith("difference of about 1e-60")


@pytest.mark.parametrize(
    "test", ["0.1*x <= 0.3", "0.1*x - 0.3 == 0", "floor(x*0.7/0.1) == 21", "x*0.1 % 0.3 == 0"]
)
def test_simulation_reads_decimals_as_exactly_as_queries_do(test):
    finite = dl.parse_model(f"x <- DiscreteUniform(0, 9); t <- {test}")
    rows = dl.sample(dl.parse_model(f"x <- min(Poisson(3), 9); t <- {test}"), 500, 0)
    for x, t in rows.unique().rows():
        assert t == dl.expectation(finite, "t", {"x": x})
    tenths = dl.parse_model("x <- Poisson(3); y <- 0.1*x")
    estimate = dl.query(tenths, "P(y <= 0.3)", samples=20_000, seed=0).value
    assert estimate == pytest.approx(stats.poisson.cdf(3, 3), abs=0.015)


def test_rounding_makes_no_states_of_its_own():
    model = dl.parse_model(
        "x <- DiscreteUniform(1, 6); one <- sin(x)^2 + cos(x)^2; r <- sqrt(x); zero <- r^2 - x;"
        "same <- r^2; third <- x/3; flat <- log(7*x) - log(x)"
    )
    assert [len(model.states[name]) for name in ("one", "flat")] == [1, 1]
    assert dl.probability(model, {"zero": 0}) == pytest.approx(1)
    assert dl.probability(model, {"same": 2}) == pytest.approx(1 / 6)
    assert dl.probability(model, {"third": 1 / 3}) == pytest.approx(1 / 6)
    assert "cannot be decided" in error_from(dl.independent, model, "x", "one")


def test_far_tails_and_large_binomials():
    model = dl.parse_model("n <- Poisson(1000); z <- Normal(0, 1); b <- Binomial(50000, 0.01)")
    assert dl.log_probability(model, {"n": 0}) == pytest.approx(-1000)
    assert dl.query(model, "P(-1 < z <= 1)").value == pytest.approx(0.682689492)
    assert dl.query(model, "P(z > 30)").value == pytest.approx(stats.norm.sf(30), rel=1e-9, abs=0)
    assert dl.probability(model, {"b": 490}) == pytest.approx(stats.binom.pmf(490, 50_000, 0.01))
    exact = dl.probability(dl.parse_model("x <- Binomial(1500, 0.01)"), {"x": 1})
    assert exact == 15 * Fraction(99, 100) ** 1499
    assert "limit" in error_from(
        dl.expectation, dl.parse_model("x <- Normal(0, 1); y <- x*10^99*10^99"), "y"
    )


def test_formulas_by_stratum_and_densities_that_are_not_normal():
    model = dl.parse_model(
        "x <- exp(Normal(0, 1)); a <- Bernoulli(logistic(x)); y <- x*(1 + a) + 3*a + Exponential(1)"
    )
    lines = [
        (row.result.intercept, row.result.slopes) for row in dl.query(model, "E[y | x, a]").rows
    ]
    assert lines == [(1, {"x": 1}), (4, {"x": 2})]
    skewed = dl.parse_model("x <- Normal(0, 1); y <- x + Exponential(1)")
    estimate = dl.expectation(skewed, "x", {"y": 0.9}, samples=50_000, seed=0)
    assert abs(estimate - stats.truncnorm(-np.inf, -0.1, 1).mean()) < 4 * estimate.standard_error
