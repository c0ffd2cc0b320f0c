"""Times samples, fits and counterfactuals of linear models beside the fastest numpy program.

Needs numpy and scipy, and `cargo build --release --workspace --bins` first. Run it from the
repository's root, with parts of workloads' names to run only those. Both sides get the same
weights, and numpy runs on one thread with its fastest generator. One thread is timed in CPU time,
and two by the wall clock.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import argparse
import subprocess
import time
from collections.abc import Callable
from graphlib import TopologicalSorter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import daxpy, dtrmm
from scipy.sparse import csr_array

Array = NDArray[np.float64]
Program = Callable[[], object]
OURS = "target/release/simulation_speed"
RNG = np.random.Generator(np.random.SFC64(0))


class Workload(NamedTuple):
    variables: int
    edges: int
    max_lag: int
    rows: int
    episodes: int
    job: str = "sample"


WORKLOADS = {
    "static_small": Workload(5, 6, 0, 1_000, 1),
    "static_medium": Workload(50, 100, 0, 10_000, 1),
    "static_long": Workload(10, 20, 0, 1_000_000, 1),
    "static_wide": Workload(1_000, 2_000, 0, 10_000, 1),
    "static_dense": Workload(100, 2_000, 0, 20_000, 1),
    "lagged_small": Workload(5, 6, 2, 1_000, 1),
    "lagged_long": Workload(20, 40, 3, 100_000, 1),
    "lagged_wide": Workload(1_000, 2_000, 2, 5_000, 1),
    "lagged_episodes": Workload(10, 20, 2, 200, 2_000),
    "fit_medium": Workload(20, 30, 0, 20_000, 1, "fit"),
    "fit_long": Workload(20, 30, 0, 200_000, 1, "fit"),
    "fit_dense": Workload(20, 100, 0, 20_000, 1, "fit"),
    "fit_wide": Workload(300, 600, 0, 5_000, 1, "fit"),
    "fit_lagged": Workload(20, 30, 3, 20_000, 1, "fit"),
    "counterfactual_medium": Workload(20, 30, 0, 20_000, 1, "counterfactual"),
    "counterfactual_long": Workload(20, 30, 0, 200_000, 1, "counterfactual"),
    "counterfactual_dense": Workload(20, 100, 0, 20_000, 1, "counterfactual"),
}


def static_programs(weights: Array, size: Workload) -> list[Program]:
    """`weights[target, source]`, applied column by column or as one product with the inverse."""
    causes = {target: np.flatnonzero(row).tolist() for target, row in enumerate(weights)}
    order = list(TopologicalSorter(causes).static_order())
    mixing = np.linalg.inv(np.eye(size.variables) - weights)
    triangle = np.asfortranarray(mixing[np.ix_(order, order)].T)

    def by_column() -> Array:
        values = RNG.standard_normal((size.variables, size.rows))
        for target in order:
            for source in causes[target]:
                values[target] += weights[target, source] * values[source]
        return values

    def by_column_in_place() -> Array:
        values = np.empty((size.variables, size.rows))
        for target in order:
            column = RNG.standard_normal(out=values[target])
            for source in causes[target]:
                daxpy(values[source], column, a=weights[target, source])
        return values

    def by_triangle_in_place() -> Array:
        """Its rows are in causal order."""
        noise = RNG.standard_normal((size.variables, size.rows))
        values: Array = dtrmm(1.0, triangle, noise.T, side=1, diag=1, overwrite_b=1).T
        return values

    def by_product() -> Array:
        return mixing @ RNG.standard_normal((size.variables, size.rows))

    return [by_column, by_column_in_place, by_triangle_in_place, by_product]


def lagged_programs(weights: Array, size: Workload) -> list[Program]:
    """`weights[lag, target, source]`, applied to all episodes at once by a dense or sparse step."""
    stacked = np.hstack(list(weights[:0:-1]))

    def stepping(matrix: Array) -> Program:
        def program() -> Array:
            shape = (size.max_lag + size.rows, size.variables, size.episodes)
            values = RNG.standard_normal(shape)
            for step in range(size.rows):
                past = values[step : step + size.max_lag].reshape(-1, size.episodes)
                values[step + size.max_lag] += matrix @ past
            return values

        return program

    dense = [stepping(stacked)] if size.variables <= 200 else []
    return [*dense, stepping(csr_array(stacked))]


def fit_programs(weights: Array, size: Workload) -> list[Program]:
    """The slopes and residuals of each equation in `weights[lag, target, source]`."""
    data = RNG.standard_normal((size.variables, size.rows))
    causes = [np.argwhere(weights[:, target]).tolist() for target in range(size.variables)]

    def lagged(values: Array, lag: int) -> Array:
        return values[..., size.max_lag - lag : size.rows - lag]

    def by_lstsq() -> list[Array]:
        residuals = []
        for target, own in zip(lagged(data, 0), causes, strict=True):
            design = np.array([np.ones(len(target)), *(lagged(data[i], lag) for lag, i in own)]).T
            residuals.append(target - design @ np.linalg.lstsq(design, target)[0])
        return residuals

    def by_products() -> list[Array]:
        centred, residuals = data - data.mean(axis=1, keepdims=True), []
        for target, own in zip(lagged(centred, 0), causes, strict=True):
            columns, residual = [lagged(centred[i], lag) for lag, i in own], target.copy()
            if columns:
                gram = [[a @ b for b in columns] for a in columns]
                slopes = np.linalg.solve(gram, [column @ target for column in columns])
                for column, slope in zip(columns, slopes, strict=True):
                    daxpy(column, residual, a=-slope)
            residuals.append(residual)
        return residuals

    def by_covariance() -> Array:
        centred: Array = data - data.mean(axis=1, keepdims=True)
        gram, slopes = centred @ centred.T, np.eye(size.variables)
        for target, row in enumerate(weights[0]):
            if len(own := np.flatnonzero(row)):
                slopes[target, own] = -np.linalg.solve(gram[np.ix_(own, own)], gram[own, target])
        return slopes @ centred

    return [by_lstsq, by_products, *([] if size.max_lag else [by_covariance])]


def counterfactual_programs(weights: Array, size: Workload) -> list[Program]:
    """Sets the variable with the most effects, which each get their total effect of its change."""
    seen = RNG.standard_normal((size.variables, size.rows))
    reaches = np.linalg.matrix_power((weights != 0) | np.eye(len(seen), dtype=bool), len(seen))
    source = reaches.sum(axis=0).argmax()

    def by_total_effects() -> Array:
        effects = np.linalg.inv(np.eye(size.variables) - weights)[:, source]
        values, change = seen.copy(), 1.0 - seen[source]
        for target in np.flatnonzero(reaches[:, source]):
            daxpy(change, values[target], a=effects[target])
        return values

    return [by_total_effects]


def programs_for(weights: Array, size: Workload) -> list[Program]:
    if size.job == "fit":
        return fit_programs(weights, size)
    if size.job == "counterfactual":
        return counterfactual_programs(weights[0], size)
    return lagged_programs(weights, size) if size.max_lag else static_programs(weights[0], size)


def round_seconds(program: Program) -> float:
    """The CPU time of one call, over a round that lasts at least 20 ms."""
    start, begun, calls = time.thread_time(), time.perf_counter(), 0
    while calls == 0 or time.perf_counter() - begun < 0.02:
        program()
        calls += 1
    return (time.thread_time() - start) / calls


def best_seconds(programs: list[Program]) -> float:
    """The best of ten more rounds of the program that does best in two."""
    fastest = min(programs, key=lambda program: min(round_seconds(program) for _ in range(2)))
    return min(round_seconds(fastest) for _ in range(10))


def compare(name: str, size: Workload) -> None:
    output = subprocess.check_output([OURS, size.job, *map(str, size[:-1])], text=True).splitlines()
    one, two = map(float, output[0].split())
    weights = np.zeros((size.max_lag + 1, size.variables, size.variables))
    for source, lag, target, weight in map(str.split, output[1:]):
        weights[int(lag), int(target), int(source)] = float(weight)
    peer = best_seconds(programs_for(weights, size))
    times = "".join(f"{1e3 * seconds:12.3f}" for seconds in (one, two, peer))
    print(f"{name:22}{times}{peer / one:12.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(WORKLOADS))
    parts = parser.parse_args().names or [""]
    # Having freed this, glibc keeps smaller arrays' memory, which spares numpy their page faults.
    np.empty(4_000_000)
    titles = ["1 thread", "2 threads", "numpy", "ratio"]
    print("ms".ljust(22) + "".join(title.rjust(12) for title in titles))
    for name, size in WORKLOADS.items():
        if any(part in name for part in parts):
            compare(name, size)


if __name__ == "__main__":
    main()
