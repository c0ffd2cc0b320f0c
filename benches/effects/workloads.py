"""Seeded tables with a known effect, and what is asked of each."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import peers
from peers import Array

Peer = Callable[[Array, Array, Array], tuple[Array, float]]


@dataclass(frozen=True)
class Data:
    x: Array
    t: Array
    y: Array
    effects: Array

    def write_csv(self, path: Path) -> None:
        names = [f"x{j + 1}" for j in range(self.x.shape[1])] + ["t", "y"]
        values = np.c_[self.x, self.t, self.y]
        unfinished = path.with_suffix(".part")
        np.savetxt(unfinished, values, "%.8g", ",", header=",".join(names), comments="")
        unfinished.rename(path)

    @property
    def size(self) -> int:
        return self.x.nbytes + self.t.nbytes + self.y.nbytes


def linear(rows: int, width: int, seed: int) -> Data:
    """About a third of the rows are treated. Values are rounded, so that the CSV is exact."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, width))
    x[:, 1:] += 0.3 * x[:, :-1]
    x = x.round(5)
    j = np.arange(width)
    log_odds = -0.8 + x @ (0.5 * np.cos(j) / np.sqrt(1 + j))
    t = (rng.random(rows) < 1 / (1 + np.exp(-log_odds))).astype(float)
    effects = 1 + 0.5 * x[:, 0]
    y = x @ (1 / (1 + j)) + t * effects + rng.normal(size=rows)
    return Data(x, t, y.round(5), effects)


def curved(rows: int, width: int, seed: int) -> Data:
    """As `linear`, with a wave in the outcome, and an S-curve and a step in the effect."""
    base = linear(rows, width, seed)
    x, t = base.x, base.t
    effects = 2 / (1 + np.exp(-3 * x[:, 0])) + (x[:, 1] > 0)
    y = base.y + np.sin(2 * x[:, 2]) + t * (effects - base.effects)
    return Data(x, t, y.round(5), effects)


def root_pehe(data: Data, answer: Array) -> float:
    return float(np.sqrt(np.mean((answer - data.effects) ** 2)))


def ate_error(data: Data, answer: Array) -> float:
    return float(answer[0] - data.effects.mean())


def att_error(data: Data, answer: Array) -> float:
    return float(answer[0] - data.effects[data.t == 1].mean())


@dataclass(frozen=True)
class Workload:
    """`score` takes the estimate as an array of one, or else the rows' own effects."""

    make: Callable[[int, int, int], Data]
    shape: tuple[int, int, int]
    """The rows, the covariates and the seed."""
    arguments: str
    peer: Peer
    score: Callable[[Data, Array], float] = ate_error


BY_SCORE = ("--method matching --estimand att", peers.score_matching, att_error)
BY_MAHALANOBIS = (
    "--method mahalanobis-matching --estimand att",
    peers.mahalanobis_matching,
    att_error,
)
IN_PAIRS = ("--method pair-matching --estimand att", peers.score_pairs, att_error)
BY_BART = ("--method bart", peers.bart, root_pehe)


def meta(rows: int, method: str, peer: Peer) -> Workload:
    return Workload(curved, (rows, 20, 4), f"--method {method}", peer, root_pehe)


WORKLOADS = {
    "ipw_100k": Workload(linear, (100_000, 20, 1), "--method ipw", peers.ipw),
    "ipw_1m": Workload(linear, (1_000_000, 20, 2), "--method ipw", peers.ipw),
    "aipw_100k": Workload(linear, (100_000, 20, 1), "--method aipw", peers.aipw),
    "aipw_1m": Workload(linear, (1_000_000, 20, 2), "--method aipw", peers.aipw),
    "dml_100k": Workload(linear, (100_000, 20, 1), "--method dml", peers.dml),
    "tmle_100k": Workload(linear, (100_000, 20, 1), "--method tmle", peers.tmle),
    "regression_100k": Workload(linear, (100_000, 20, 1), "--method regression", peers.regression),
    "lin_100k": Workload(linear, (100_000, 20, 1), "--method lin", peers.lin),
    "strata_100k": Workload(
        linear, (100_000, 20, 1), "--method stratification", peers.stratification
    ),
    "entropy_100k": Workload(linear, (100_000, 20, 1), "--method entropy", peers.entropy),
    "psmatch_100k": Workload(linear, (100_000, 20, 1), *BY_SCORE),
    "psmatch_1m": Workload(linear, (1_000_000, 20, 2), *BY_SCORE),
    "mahalanobis_20k": Workload(linear, (20_000, 8, 3), *BY_MAHALANOBIS),
    "pairs_4k": Workload(linear, (4_000, 20, 7), *IN_PAIRS),
    "forest_20k": Workload(
        curved, (20_000, 20, 4), "--method forest --trees 200", peers.forest, root_pehe
    ),
    "s_learner_5k": meta(5_000, "s-learner", peers.s_learner),
    "t_learner_20k": meta(20_000, "t-learner", partial(peers.t_learner, peers.random_forest)),
    "x_learner_5k": meta(5_000, "x-learner", peers.x_learner),
    "cart_20k": meta(20_000, "t-learner --learner cart", partial(peers.t_learner, peers.cart)),
    "boosting_20k": meta(
        20_000, "t-learner --learner boosting", partial(peers.t_learner, peers.boosting)
    ),
    "bart_700": Workload(curved, (700, 25, 5), *BY_BART),
    "bart_4k": Workload(curved, (4_000, 10, 6), *BY_BART),
    "bart_20k": Workload(curved, (20_000, 20, 4), *BY_BART),
}
