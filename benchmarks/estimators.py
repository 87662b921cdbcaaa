"""daglens and its peers, each from a frame to (estimate, low, high)."""

import logging
import warnings

import effect_data
import numpy as np
import pandas as pd

import daglens as dl


def _numbers(frame):
    return pd.get_dummies(frame, drop_first=True).astype(float)


def daglens(frame, **options):
    found = dl.estimate(effect_data.diagram(frame), frame, **options)
    return found.value, *found.interval


def least_squares(frame):
    numbers = _numbers(frame)
    design = np.c_[numbers.x, np.ones(len(frame)), numbers.drop(columns=["x", "y"])]
    inverse = np.linalg.pinv(design)
    value = inverse[0] @ numbers.y
    error = np.linalg.norm(inverse[0] * (numbers.y - design @ (inverse @ numbers.y)))
    return value, value - 1.96 * error, value + 1.96 * error


def doubleml(frame, **trees):
    """With LightGBM as it comes, unless `trees` says otherwise."""
    from doubleml import DoubleMLData, DoubleMLIRM
    from lightgbm import LGBMClassifier, LGBMRegressor

    warnings.simplefilter("ignore")
    np.random.seed(0)
    outcome = LGBMClassifier if frame.y.nunique() == 2 else LGBMRegressor
    learners = outcome(verbose=-1, **trees), LGBMClassifier(verbose=-1, **trees)
    found = DoubleMLIRM(DoubleMLData(_numbers(frame), "y", "x"), *learners).fit()
    return found.coef[0], *found.confint().iloc[0]


def doubleml_tuned(frame, **trees):
    """Small, slow trees."""
    return doubleml(frame, n_estimators=200, learning_rate=0.04, num_leaves=6, **trees)


def dowhy(frame):
    """Weighting by a logistic propensity. Its interval needs a bootstrap, and is left out."""
    from dowhy import CausalModel

    warnings.simplefilter("ignore")
    logging.getLogger("dowhy").setLevel(logging.ERROR)
    numbers = _numbers(frame)
    covariates = [name for name in numbers if name not in ("x", "y")]
    numbers[covariates] = (numbers[covariates] - numbers[covariates].mean()) / numbers[
        covariates
    ].std()
    model = CausalModel(numbers.astype({"x": bool}), "x", "y", common_causes=covariates)
    estimand = model.identify_effect(method_name="maximal-adjustment")
    return (
        model.estimate_effect(estimand, "backdoor.propensity_score_weighting").value,
        np.nan,
        np.nan,
    )
