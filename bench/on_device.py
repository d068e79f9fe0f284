"""Times an operation through bench_on_device.c."""

import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from library import BUILD, devices


@dataclass
class Timing:
    """Medians in ms. `copy` is a plain copy of the input within the device."""

    on_device: float
    from_host: float
    copy: float
    result: NDArray[Any]


def first_devices(wanted: list[str] | None) -> dict[str, str]:
    """Names by identifier: those wanted, else the first of each back end."""
    return {
        device: name
        for device, name in devices().items()
        if (device.removesuffix(":0") in wanted if wanted else device.endswith(("cpu", ":0")))
    }


def time_operation(device: str, name: str, image: Path, parameters: dict[str, str]) -> Timing:
    result = image.with_name("result.npy")
    pairs = [word for pair in parameters.items() for word in pair]
    command = [str(BUILD / "bench/bench_on_device"), device, name, str(image), str(result), *pairs]
    on_device, from_host, copy = map(float, subprocess.check_output(command).split())
    return Timing(on_device, from_host, copy, np.load(result)[0])
