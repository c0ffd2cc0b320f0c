"""Short numpy programs, which are faster than any package that was tried, and packages' trees.

Each maps covariates, treatment and outcome to its answer and a standard error.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.special import expit

Array = NDArray[np.float64]
CACHED_ROWS = 2048


def gram(design: Array, weights: Array) -> Array:
    roots = np.sqrt(weights)[:, None]
    total = np.zeros((design.shape[1], design.shape[1]))
    for start in range(0, len(design), CACHED_ROWS):
        block = design[start : start + CACHED_ROWS] * roots[start : start + CACHED_ROWS]
        total += block.T @ block
    return total


def with_intercept(x: Array) -> Array:
    return np.column_stack([np.ones(len(x)), x])


def logistic(design: Array, t: Array) -> Array:
    """The coefficients, by Newton's method."""
    coefficients = np.zeros(design.shape[1])
    for _ in range(50):
        e = expit(design @ coefficients)
        step = np.linalg.solve(gram(design, e * (1 - e)), (t - e) @ design)
        coefficients += step
        if np.abs(step).max() < 1e-5:
            break
    return coefficients


def propensity(x: Array, t: Array) -> tuple[Array, Array]:
    """The design matrix and the scores."""
    design = with_intercept(x)
    return design, expit(design @ logistic(design, t))


def ipw(x: Array, t: Array, y: Array) -> tuple[Array, float]:
    design, e = propensity(x, t)
    treated, controls = t / e, (1 - t) / (1 - e)
    treated, controls = treated / treated.sum(), controls / controls.sum()
    high, low = treated @ y, controls @ y
    known = treated * (y - high) - controls * (y - low)
    response = np.linalg.solve(gram(design, e * (1 - e)), (known * (t - e)) @ design)
    return np.array([high - low]), float(np.linalg.norm(known - design @ response * (t - e)))


def outcome_models(design: Array, t: Array, y: Array) -> Array:
    """The least-squares coefficients of the controls, and those of the treated."""
    return np.array([np.linalg.solve(gram(design, arm), (arm * y) @ design) for arm in (1 - t, t)])


def augmented(t: Array, y: Array, e: Array, low: Array, high: Array) -> tuple[Array, float]:
    scores = high - low + t * (y - high) / e - (1 - t) * (y - low) / (1 - e)
    return np.array([scores.mean()]), float(scores.std() / np.sqrt(len(t)))


def aipw(x: Array, t: Array, y: Array) -> tuple[Array, float]:
    """Its standard error takes the models as known, which spares it two passes."""
    design, e = propensity(x, t)
    low, high = outcome_models(design, t, y) @ design.T
    return augmented(t, y, e, low, high)


def dml(x: Array, t: Array, y: Array) -> tuple[Array, float]:
    """AIPW with models that are cross-fitted over five folds."""
    e, low, high = predictions = np.empty((3, len(t)))
    for fold in range(5):
        held = np.arange(len(t)) % 5 == fold
        design = with_intercept(x[~held])
        models = np.vstack([logistic(design, t[~held]), outcome_models(design, t[~held], y[~held])])
        predictions[:, held] = models @ with_intercept(x[held]).T
    return augmented(t, y, expit(e), low, high)


def tmle(x: Array, t: Array, y: Array) -> tuple[Array, float]:
    """With a linear fluctuation, which needs no iteration."""
    design, e = propensity(x, t)
    low, high = outcome_models(design, t, y) @ design.T
    clever = t / e - (1 - t) / (1 - e)
    step = clever @ (y - np.where(t == 1, high, low)) / (clever @ clever)
    return augmented(t, y, e, low - step / (1 - e), high + step / e)


def treatment_coefficient(design: Array, y: Array) -> tuple[Array, float]:
    """The least-squares coefficient of the second column, and its HC2 error."""
    basis = np.linalg.inv(np.linalg.cholesky(design.T @ design)).T
    coefficients, variance = basis @ (y @ design @ basis), 0.0
    for start in range(0, len(y), CACHED_ROWS):
        block = design[start : start + CACHED_ROWS]
        residuals, whitened = y[start : start + CACHED_ROWS] - block @ coefficients, block @ basis
        hats = np.einsum("ij,ij->i", whitened, whitened)
        variance += (whitened @ basis[1] * residuals) ** 2 @ (1 / (1 - hats))
    return coefficients[1:2], float(np.sqrt(variance))


def regression(x: Array, t: Array, y: Array) -> tuple[Array, float]:
    return treatment_coefficient(np.column_stack([np.ones(len(t)), t, x]), y)


def lin(x: Array, t: Array, y: Array) -> tuple[Array, float]:
    products = t[:, None] * (x - x.mean(axis=0))
    return treatment_coefficient(np.column_stack([np.ones(len(t)), t, x, products]), y)


def stratification(x: Array, t: Array, y: Array) -> tuple[Array, float]:
    """On 100 strata of the score, none of which may lack an arm."""
    _, e = propensity(x, t)
    cuts = np.sort(e)[len(t) // 100 : -1 : len(t) // 100]
    cells = 2 * np.searchsorted(cuts, e, side="right") + t.astype(np.intp)
    sizes, sums, squares = (np.bincount(cells, w).reshape(-1, 2) for w in (None, y, y * y))
    shares, means = sizes.sum(axis=1) / len(t), sums / sizes
    variances = (squares / sizes - means**2) / (sizes - 1)
    return shares @ np.diff(means), float(np.sqrt(shares**2 @ variances.sum(axis=1)))


def entropy(x: Array, t: Array, y: Array) -> tuple[Array, float]:
    """Newton's method in each arm. The error takes the covariates as given."""
    centred, means, variance = x - x.mean(axis=0), [], 0.0
    for arm in (t == 0, t == 1):
        design, tilt = with_intercept(centred[arm]), np.zeros(x.shape[1] + 1)
        for _ in range(50):
            weights = np.exp(design @ tilt) / len(design)
            curvature = gram(design, weights)
            step = np.linalg.solve(curvature, np.eye(len(tilt))[0] - curvature[0])
            tilt += step
            if np.abs(step).max() < 1e-5:
                break
        line = np.linalg.solve(curvature, (weights * y[arm]) @ design)
        means.append(line[0])
        variance += np.linalg.norm(weights * (y[arm] - design @ line)) ** 2
    return np.diff(means), float(np.sqrt(variance))


def matched(t: Array, y: Array, partners: NDArray[np.intp]) -> tuple[Array, float]:
    """The ATT without bias correction, and Abadie and Imbens's error for a constant variance."""
    gains, uses = y[t == 1] - y[t == 0][partners], np.bincount(partners)
    variance = gains.var() * (len(gains) + uses @ (uses - 1) / 2)
    return np.array([gains.mean()]), float(np.sqrt(variance) / len(gains))


def score_matching(x: Array, t: Array, y: Array) -> tuple[Array, float]:
    _, e = propensity(x, t)
    order = np.argsort(e[t == 0])
    pool = e[t == 0][order]
    return matched(t, y, order[np.searchsorted((pool[1:] + pool[:-1]) / 2, e[t == 1])])


def whitened_arms(x: Array, t: Array) -> tuple[Array, Array]:
    whitened = x @ np.linalg.inv(np.linalg.cholesky(np.cov(x.T))).T
    return whitened[t == 0], whitened[t == 1]


def mahalanobis_matching(x: Array, t: Array, y: Array) -> tuple[Array, float]:
    controls, treated = whitened_arms(x, t)
    _, partners = KDTree(controls, leafsize=32).query(treated)
    return matched(t, y, np.asarray(partners))


def score_pairs(x: Array, t: Array, y: Array) -> tuple[Array, float]:
    """Optimal pairs on the log-odds, where a distance counts for no more than the caliper."""
    design = with_intercept(x)
    logits = design @ logistic(design, t)
    caliper = 0.2 * logits.std(ddof=1)
    costs = cdist(logits[t == 1, None], logits[t == 0, None]).clip(max=caliper)
    targets, partners = linear_sum_assignment(costs)
    gains = (y[t == 1][targets] - y[t == 0][partners])[costs[targets, partners] < caliper]
    return np.array([gains.mean()]), float(gains.std(ddof=1) / np.sqrt(len(gains)))


def forest(x: Array, t: Array, y: Array) -> tuple[Array, float]:
    """The causal forest of antecedent, with 200 trees. It gives each row's effect."""
    import antecedent

    columns = {f"x{j}": np.ascontiguousarray(column) for j, column in enumerate(x.T)}
    found: Any = antecedent.analyze(
        columns | {"t": t, "y": y},
        graph=[(name, target) for name in columns for target in "ty"] + [("t", "y")],
        query=antecedent.AverageEffect("t", "y"),
        estimator=antecedent.estimators.CausalForest(n_trees=200),
        refute=False,
        threads=1,
    ).estimate
    return np.array(found.cate), float(found.se_analytic)


def random_forest() -> Any:
    from sklearn.ensemble import RandomForestRegressor

    return RandomForestRegressor(100, min_samples_leaf=5, max_features=1 / 3, random_state=0)


def cart() -> Any:
    from sklearn.tree import DecisionTreeRegressor

    return DecisionTreeRegressor(min_samples_leaf=100, random_state=0)


def boosting() -> Any:
    """With our defaults: it stops once a tenth of the rows have gained nothing from 30 trees."""
    from sklearn.ensemble import HistGradientBoostingRegressor

    return HistGradientBoostingRegressor(
        max_iter=500,
        max_depth=4,
        min_samples_leaf=5,
        early_stopping=True,
        n_iter_no_change=30,
        random_state=0,
    )


def s_learner(x: Array, t: Array, y: Array) -> tuple[Array, float]:
    """One forest of scikit-learn, with 100 trees. It gives each row's effect."""
    model = random_forest().fit(np.column_stack([x, t]), y)
    low, high = (model.predict(np.column_stack([x, np.full(len(t), arm)])) for arm in (0, 1))
    return high - low, np.nan


def t_learner(new: Callable[[], Any], x: Array, t: Array, y: Array) -> tuple[Array, float]:
    """A `new` model of scikit-learn in each arm. It gives each row's effect."""
    low, high = (new().fit(x[t == arm], y[t == arm]).predict(x) for arm in (0, 1))
    return high - low, np.nan


def x_learner(x: Array, t: Array, y: Array) -> tuple[Array, float]:
    """Four forests of scikit-learn, with 100 trees each. It gives each row's effect."""
    effects = []
    for arm, sign in ((t == 0, -1), (t == 1, 1)):
        others = random_forest().fit(x[~arm], y[~arm]).predict(x[arm])
        effects.append(random_forest().fit(x[arm], sign * (y[arm] - others)).predict(x))
    _, e = propensity(x, t)
    return e * effects[0] + (1 - e) * effects[1], np.nan


def bart(x: Array, t: Array, y: Array) -> tuple[Array, float]:
    """The default BART of stochtree in each arm. It gives each row's effect."""
    from stochtree import BARTModel

    draws = []
    for arm in (0, 1):
        model = BARTModel()
        model.sample(x[t == arm], y[t == arm], X_test=x, general_params={"random_seed": arm})
        draws.append(model.y_hat_test)
    effects = draws[1] - draws[0]
    return effects.mean(axis=1), float(effects.mean(axis=0).std())
