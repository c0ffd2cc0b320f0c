"""Times the forecaster beside the same network in PyTorch, by processor time on one thread.

Needs torch. Run it from the repository's root, with workloads' names to run only those. It first
checks that both give the same forecast from the same weights. PyTorch's time is that of its fastest
mode, and leaves out scaling and cutting windows. causalkin's is that of the whole process.

`warehouse` is a default forecast of three targets with its simulation, beside PyTorch's three
networks alone.
"""

import argparse
import json
import resource
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch
from network import Network
from torch import Tensor

BUILD = "cargo build -q --release --all-features --bin forecast_speed"
SAMPLES, EPOCHS, FORECASTS, ROUNDS = 1_024, 8, 10_000, 3


class Workload(NamedTuple):
    inputs: int
    window: int
    horizon: int
    batch: int


WORKLOADS = {
    "published": Workload(8, 32, 48, 128),
    "default": Workload(3, 16, 24, 64),
    "wide": Workload(40, 16, 24, 64),
    "warehouse": Workload(3, 4, 24, 64),
}


def seconds_of_process(*command: object) -> float:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    def once() -> float:
        start = used()
        subprocess.run([str(part) for part in command], check=True)
        return used() - start

    return min(once() for _ in range(ROUNDS))


def seconds_of_call(work: Callable[[], object], calls: int) -> float:
    """The best of a few rounds, with and without oneDNN."""

    def once() -> float:
        start = time.process_time()
        for _ in range(calls):
            work()
        return (time.process_time() - start) / calls

    times = []
    for enabled in (False, True):
        with torch.backends.mkldnn.flags(enabled=enabled):
            times += [once() for _ in range(ROUNDS)]
    return min(times)


def torch_epoch(log: Tensor, load: Workload) -> float:
    network = Network(load.inputs, load.window, load.horizon)
    optimiser = torch.optim.Adam(network.parameters(), 3e-3, fused=True)
    samples = log.unfold(0, load.window + load.horizon, 1)
    past = samples[:, :, : load.window].permute(2, 0, 1).contiguous()
    future = samples[:, 0, load.window :].contiguous()

    def epoch() -> None:
        for rows in torch.randperm(SAMPLES).split(load.batch):
            optimiser.zero_grad()
            torch.nn.functional.mse_loss(network(past[:, rows]), future[rows]).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()

    return seconds_of_call(epoch, 2)


def torch_forecast(model: dict[str, Any], past: Tensor, ours: Tensor, load: Workload) -> float:
    (predictor,) = model["predictors"]
    network = Network(load.inputs, load.window, load.horizon).eval()
    network.take_weights(predictor["correction"]["network"])
    mean, spread = (torch.tensor([c[key] for c in model["scaler"]]) for key in ("mean", "spread"))
    window = ((past - mean) / spread).unsqueeze(1)
    slope, intercept = torch.tensor(predictor["regression"]["weights"]["values"]).chunk(2)
    with torch.inference_mode():
        change = predictor["correction"]["unit"] * network(window)[0]
        theirs = mean[0] + spread[0] * (slope * window[-1, 0, 0] + intercept + change)
        torch.testing.assert_close(ours, theirs, atol=1e-5, rtol=0)
    return torch_seconds(network, window)


def torch_seconds(network: Network, window: Tensor) -> float:
    frozen = torch.jit.freeze(torch.jit.trace(network, window))
    with torch.inference_mode():
        eager = seconds_of_call(lambda: network(window), 100)
        return min(eager, seconds_of_call(lambda: frozen(window), 100))


def compare(name: str, program: Path, folder: Path) -> None:
    load = WORKLOADS[name]
    log = torch.randn(SAMPLES + load.window + load.horizon - 1, load.inputs).cumsum(0).sin()
    (folder / "log.json").write_text(json.dumps(log.tolist()))
    training = seconds_of_process(program, folder, "train", *load[1:], EPOCHS) / EPOCHS
    rows = FORECASTS + load.window - 1
    forecast = seconds_of_process(program, folder, "forecast", rows) / FORECASTS
    model, last = (
        json.loads((folder / f"{job}.json").read_text()) for job in ("model", "forecast")
    )
    past = log[torch.arange(rows - load.window, rows) % len(log)]
    report(name, "one forecast", forecast, torch_forecast(model, past, torch.tensor(last), load))
    report(name, "training, a sample", training / SAMPLES, torch_epoch(log, load) / SAMPLES)


def compare_warehouse(name: str, program: Path, folder: Path) -> None:
    load = WORKLOADS[name]
    subprocess.run([program, folder, "warehouse", str(load.window)], check=True)
    ours = seconds_of_process(program, folder, "forecast", FORECASTS) / FORECASTS
    network = Network(load.inputs, load.window, load.horizon).eval()
    each = torch_seconds(network, torch.randn(load.window, 1, load.inputs))
    report(name, "one forecast", ours, load.inputs * each)


def report(name: str, job: str, ours: float, theirs: float) -> None:
    times = f"causalkin {ours * 1e6:6.1f} µs  PyTorch {theirs * 1e6:6.1f} µs"
    print(f"{name:10} {job:19} {times}  {theirs / ours:5.1f}×", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"some of {', '.join(WORKLOADS)}")
    parser.add_argument("--program", type=Path, help="a forecast_speed that is already built")
    options = parser.parse_args()
    if options.program is None:
        subprocess.run(BUILD.split(), check=True)
    program = options.program or Path("target/release/forecast_speed")
    warnings.simplefilter("ignore")  # TorchScript is deprecated, but still the fastest
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    for name in options.workloads or WORKLOADS:
        with tempfile.TemporaryDirectory() as folder:
            (compare_warehouse if name == "warehouse" else compare)(name, program, Path(folder))


if __name__ == "__main__":
    main()
