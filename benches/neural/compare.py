"""Times a forward model's training, one step of it, and Deep SHAP, beside PyTorch and shap.

Needs torch and shap. Run it from the repository's root, with workloads' names to run only those.
Both sides get one thread and the same layers, and are timed by processor time. Our training is the
whole fit, with its scaling and ridge regression, and our step checks and scales its input. PyTorch
runs the bare network, with its fused Adam, and with the faster of eager mode and TorchScript.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = "1"

import argparse
import json
import subprocess
import time
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import shap
import torch
from torch import Tensor, nn

OURS = "cargo run -q --release --all-features --bin sensorimotor_speed --"
ACTIVATIONS = {"elu": nn.ELU, "relu": nn.ReLU, "tanh": nn.Tanh}
EPOCHS = 10


class Workload(NamedTuple):
    batch: int
    hidden: tuple[int, ...]


WORKLOADS = {
    "small": Workload(32, (32, 32)),
    "default": Workload(128, (128, 128)),
    "large": Workload(128, (256, 256, 256)),
}


def linear(values: list[float], inputs: int, outputs: int) -> nn.Linear:
    """A layer from our stored weights: a row for each input, then any biases."""
    rows = torch.tensor(values).reshape(-1, outputs)
    layer = nn.Linear(inputs, outputs, bias=len(rows) > inputs)
    layer.weight.data = rows[:inputs].T.contiguous()
    if len(rows) > inputs:
        layer.bias.data = rows[inputs].clone()
    return layer


def network(model: dict[str, Any]) -> nn.Sequential:
    layers = []
    for layer in model["network"]:
        form = layer["form"]
        layers.append(linear(layer["parameter"]["values"], form["inputs"], form["outputs"]))
        if form["activation"] != "identity":
            layers.append(ACTIVATIONS[form["activation"]]())
    return nn.Sequential(*layers)


def seconds(work: Callable[[], object], calls_at_once: int = 1) -> float:
    start, calls = time.process_time(), 0
    while time.process_time() - start < 0.5:
        for _ in range(calls_at_once):
            work()
        calls += calls_at_once
    return (time.process_time() - start) / calls


def training_seconds(model: dict[str, Any], rows: int, batch: int) -> float:
    layers = network(model)
    x, y = torch.randn(rows, len(model["inputs"])), torch.randn(rows, len(model["targets"]))
    trained = int(0.85 * rows)
    optimiser = torch.optim.Adam(layers.parameters(), 3e-3, fused=True)

    def epoch() -> None:
        for chosen in torch.randperm(trained).split(batch):
            optimiser.zero_grad()
            nn.functional.mse_loss(layers(x[chosen]), y[chosen]).backward()
            optimiser.step()
        with torch.inference_mode():
            nn.functional.mse_loss(layers(x[trained:]), y[trained:])

    epoch()
    return EPOCHS * seconds(epoch)


def step_seconds(model: dict[str, Any], row: Tensor) -> float:
    eager = network(model).eval()
    frozen = torch.jit.freeze(torch.jit.trace(eager, row))
    with torch.inference_mode():
        for _ in range(10):
            frozen(row)
        return min(seconds(lambda: eager(row), 1000), seconds(lambda: frozen(row), 1000))


def scaled_inputs(model: dict[str, Any], columns: list[list[float]]) -> Tensor:
    mean, spread = (np.array([each[key] for each in model["inputs"]]) for key in ("mean", "spread"))
    return torch.tensor((np.array(columns).T - mean) / spread, dtype=torch.float32)


def deep_shap(model: dict[str, Any], x: Tensor) -> tuple[float, Any]:
    """The seconds that shap takes on the network, and the whole model's contributions."""
    shap.DeepExplainer(network(model), x[:2]).shap_values(x[:1], check_additivity=False)  # warms up
    start = time.process_time()
    values = shap.DeepExplainer(network(model), x).shap_values(x, check_additivity=False)
    taken = time.process_time() - start
    weights = np.reshape(model["linear"]["values"], (x.shape[1], -1))
    values += (x - x.mean(0)).numpy()[:, :, None] * weights
    return taken, values.transpose(0, 2, 1).ravel()


def compare(name: str, size: Workload) -> None:
    command = [*OURS.split(), *map(str, (EPOCHS, size.batch, *size.hidden))]
    ours = json.loads(subprocess.check_output(command))
    model = ours["model"]["forward"]
    x = scaled_inputs(model, ours["inputs"])
    shap_seconds, values = deep_shap(model, x)
    peers = {
        "training": training_seconds(model, ours["rows"], size.batch),
        "step": step_seconds(model, x[:1]),
        "shap": shap_seconds,
    }
    for job, peer in peers.items():
        own = ours["seconds"][job]
        print(f"{name:10}{job:10}{1e3 * own:12.4f}{1e3 * peer:12.4f}{peer / own:8.1f}")
    gap = np.abs(values - ours["attribution"]["shares"]).max() / np.abs(values).max()
    print(f"{name:10}contributions differ from shap's by at most {gap:.1e} of the largest")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(WORKLOADS))
    names = parser.parse_args().names or WORKLOADS
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    print(f"{'ms':20}{'ours':>12}{'peer':>12}{'ratio':>8}")
    for name in names:
        compare(name, WORKLOADS[name])


if __name__ == "__main__":
    main()
