"""Checks every value of five TurtleBot3 topics against tables that `rosbags` decoded."""

import argparse
import io
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd

FIELDS = {
    "cmd_vel": {"cmd_v": "twist/linear/x", "cmd_w": "twist/angular/z"},
    "joint_states": {
        "wheel_l": "velocity/0",
        "wheel_r": "velocity/1",
        "pos_l": "position/0",
        "pos_r": "position/1",
    },
    "imu": {
        "gyro_z": "angular_velocity/z",
        "accel_x": "linear_acceleration/x",
        "imu_yaw": "orientation",
    },
    "odom": {
        "odom_v": "twist/twist/linear/x",
        "odom_vy": "twist/twist/linear/y",
        "odom_w": "twist/twist/angular/z",
        "x": "pose/pose/position/x",
        "y": "pose/pose/position/y",
        "yaw": "pose/pose/orientation",
    },
    "battery_state": {"voltage": "voltage"},
}


def messages(read_log: Path, bag: Path, topic: str) -> pd.DataFrame:
    """One row a message: at a rate far above the topic's, each shows in some row."""
    stamp = [f"/{topic}/header/stamp/{part}" for part in ("sec", "nanosec")]
    columns = stamp + [f"/{topic}/{path}" for path in FIELDS[topic].values()]
    command = [str(read_log), str(bag), "--rate", "500", "--columns", ",".join(columns)]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    rows = pd.read_csv(io.StringIO(output)).drop_duplicates(stamp)
    found = pd.DataFrame({"stamp_ns": rows[stamp[0]] * 10**9 + rows[stamp[1]]})
    for name, path in FIELDS[topic].items():
        if path.endswith("orientation"):
            x, y, z, w = (rows[f"/{topic}/{path}/{axis}"] for axis in "xyzw")
            found[name] = np.arctan2(2 * (w * z + x * y), 1 - 2 * (y**2 + z**2))
        else:
            found[name] = rows[f"/{topic}/{path}"]
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("read_log", type=Path)
    parser.add_argument("turtlebot", type=Path)
    arguments = parser.parse_args()
    for topic, fields in FIELDS.items():
        expected = pd.read_csv(arguments.turtlebot / "topics" / f"{topic}.csv")
        found = messages(arguments.read_log, arguments.turtlebot / "bag", topic)
        np.testing.assert_array_equal(found["stamp_ns"], expected["stamp_ns"])
        # The tables keep nine significant digits.
        np.testing.assert_allclose(found[list(fields)], expected[list(fields)], rtol=1e-8)
        print(f"/{topic}: {found.size} values of {len(found)} messages agree")


if __name__ == "__main__":
    main()
