"""Simulated machines whose logs are smooth, oversampled and under feedback, with their true pairs.

Each is integrated ten times finer than it is logged, and read through noisy sensors.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from generate import Array

Pair = tuple[str, str]
SUBSTEPS = 10


@dataclass(frozen=True)
class Recording:
    names: list[str]
    data: Array
    max_lag: int
    links: set[Pair]
    unscored: set[Pair]


def pairs(text: str) -> set[Pair]:
    """Reads "a>b c>d"."""
    return {(pair.split(">")[0], pair.split(">")[1]) for pair in text.split()}


def wander(rng: np.random.Generator, rows: int, steps: float) -> Array:
    """A signal of unit size that changes over about `steps` rows."""
    kernel = np.arange(int(8 * steps)) * np.exp(-np.arange(int(8 * steps)) / steps)
    signal = np.convolve(rng.standard_normal(rows + len(kernel) - 1), kernel, "valid")
    return np.asarray(signal / signal.std())


def held(rng: np.random.Generator, rows: int, steps: float) -> Array:
    """A command that jumps about every `steps` rows."""
    return np.asarray(rng.uniform(-1, 1, rows + 1)[np.cumsum(rng.random(rows) < 1 / steps)])


def sensed(rng: np.random.Generator, states: list[list[float]], noise: float, span: int) -> Array:
    """Adds noise, as a share of each signal's usual step, and smooths over `span` rows."""
    data = np.array(states)
    data += noise * np.diff(data, axis=0).std(axis=0) * rng.standard_normal(data.shape)
    window = np.hanning(span + 2)[1:-1]
    return np.stack([np.convolve(c, window / window.sum(), "valid") for c in data.T], axis=1)


def drone(rng: np.random.Generator, noise: float, span: int) -> Recording:
    """A planar quadrotor that tracks a wandering set point, at 100 Hz."""
    rows, dt = 3000, 0.01 / SUBSTEPS
    goal_x, goal_z, gust_x, gust_z, gust_w = (wander(rng, rows, s) for s in (60, 60, 10, 10, 4))
    dither = 0.05 * rng.standard_normal((rows, 2))
    x = z = vx = vz = tilt = rate = 0.0
    states = []
    for t in range(rows):
        wanted = np.clip(0.4 * (goal_x[t] - x) - 0.3 * vx, -0.7, 0.7)
        torque = 3.0 * (wanted - tilt) - 0.35 * rate + dither[t, 0]
        thrust = 9.81 + 4.0 * (0.5 * goal_z[t] - z) - 3.0 * vz + 4 * dither[t, 1]
        states.append([torque, thrust, rate, tilt, vx, vz, x, z])
        for _ in range(SUBSTEPS):
            rate += dt * (30.0 * torque + gust_w[t])
            tilt += dt * rate
            vx += dt * (thrust * np.sin(tilt) + 0.3 * gust_x[t])
            vz += dt * (thrust * np.cos(tilt) - 9.81 + 0.3 * gust_z[t])
            x, z = x + dt * vx, z + dt * vz
    names = ["torque", "thrust", "rate", "tilt", "vx", "vz", "x", "z"]
    links = pairs("torque>rate rate>tilt tilt>vx thrust>vz vx>x vz>z")
    control = {(name, motor) for name in names for motor in names[:2]}
    unscored = control | pairs("tilt>vz thrust>vx")
    return Recording(names, sensed(rng, states, noise, span), 2, links, unscored)


def rover(rng: np.random.Generator, noise: float, span: int) -> Recording:
    """A differential drive under stepped commands, at 20 Hz."""
    rows, dt = 2000, 0.05 / SUBSTEPS
    forward, turn = held(rng, rows, 40), held(rng, rows, 30)
    bump_left, bump_right, light = (wander(rng, rows, s) for s in (1, 1, 30))
    left = right = yaw = 0.0
    states = []
    for t in range(rows):
        states.append([left, right, yaw, light[t]])
        for _ in range(SUBSTEPS):
            left += dt * (forward[t] - 0.5 * turn[t] - left + 0.05 * bump_left[t]) / 0.3
            right += dt * (forward[t] + 0.5 * turn[t] - right + 0.05 * bump_right[t]) / 0.3
            yaw += dt * (right - left)
    read = sensed(rng, states, noise, span)
    now = slice(span - 1, rows)
    data = np.column_stack([forward[now], turn[now], read])
    links = pairs("forward>left forward>right turn>left turn>right left>yaw right>yaw")
    return Recording(["forward", "turn", "left", "right", "yaw", "light"], data, 3, links, set())


def pendulums(rng: np.random.Generator, noise: float, span: int) -> Recording:
    """Two separate joints under gravity and friction, at 50 Hz. The second logs no speed."""
    rows, dt = 3000, 0.02 / SUBSTEPS
    torques = np.stack([5 * wander(rng, rows, 4), 5 * wander(rng, rows, 4)], axis=1)
    loads = 0.5 * rng.standard_normal((rows, 2))
    angle, speed = np.zeros(2), np.zeros(2)
    states = []
    for t in range(rows):
        states.append([*torques[t], *angle, speed[0]])
        for _ in range(SUBSTEPS):
            friction = 3.0 * speed + 0.5 * np.tanh(10 * speed)
            speed = speed + dt * (torques[t] + loads[t] - 15.0 * np.sin(angle) - friction)
            angle = angle + dt * speed
    names = ["torque_a", "torque_b", "angle_a", "angle_b", "speed_a"]
    links = pairs("torque_a>speed_a angle_a>speed_a speed_a>angle_a torque_b>angle_b")
    return Recording(names, sensed(rng, states, noise, span), 2, links, set())


MACHINES: dict[str, Callable[[np.random.Generator, float, int], Recording]] = {
    "drone": drone,
    "rover": rover,
    "pendulums": pendulums,
}
# Sensor noise and the rows that it is smoothed over.
SENSORS = {"clean": (0.01, 1), "noisy": (0.3, 1), "filtered": (0.3, 5)}
