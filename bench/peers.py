"""The minimum image as users make it today, with SciPy, cuFFT and PyTorch."""

import ctypes
import functools
import math
import shutil
import subprocess
import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from library import BUILD, ROOT, median_ms


@dataclass(frozen=True)
class Scene:
    """A sweep. Lengths are in um; sizes are (height, width)."""

    size: tuple[int, int]
    padded: tuple[int, int]
    wavelength: float
    pixel: float
    first: float
    step: float
    planes: int

    def parameters(self) -> dict[str, str]:
        last = self.first + self.step * (self.planes - 1)
        return {
            "wavelength": f"{self.wavelength}um",
            "pixel": f"{self.pixel}um",
            "z": f"{self.first}um:{last}um:{self.step}um",
            "pad": "none" if self.size == self.padded else "auto",
        }

    def cycles_per_um(self) -> NDArray[np.float64]:
        fy, fx = (fft.fftfreq(length, self.pixel) for length in self.padded)
        rate: NDArray[np.float64] = 1 / self.wavelength - np.sqrt(
            self.wavelength**-2 - fx**2 - fy[:, None] ** 2
        )
        return rate

    def spectrum(self, image: NDArray[Any]) -> NDArray[np.complex64]:
        """At the first plane, scaled for an inverse transform that does not scale."""
        contrast = (image / image.mean() - 1).astype("f4")
        waves: NDArray[np.complex64] = fft.fft2(contrast, self.padded, norm="forward", workers=-1)
        if self.first:
            waves *= np.exp(2j * np.pi * self.first * self.cycles_per_um())
        return waves

    def bands(self) -> NDArray[np.int32]:
        """For each plane, the highest frequencies along x and y that stay within the padding."""
        z = self.first + self.step * np.arange(self.planes)
        limits = []
        for length, padded in zip(self.size[::-1], self.padded[::-1], strict=True):
            room = (padded - length) * self.pixel
            sine = room / np.hypot(room, z) if room else np.full(self.planes, math.inf)
            limits.append(np.minimum(sine / self.wavelength * padded * self.pixel, padded // 2))
        return np.stack(limits, 1).astype("i4")


@dataclass
class Result:
    minimum: NDArray[np.float32]
    time_ms: float
    bare_ms: float = math.nan
    tolerance: float = 1e-4  # in the L2 norm; what phases in single precision allow


def with_scipy(scene: Scene, image: NDArray[Any]) -> Result:
    """Unpadded, on every core, and with the transfer function at one product a plane."""
    waves = scene.spectrum(image)
    waves[0, 0] += 1
    advance = np.exp(2j * np.pi * scene.step * scene.cycles_per_um()).astype("c8")
    minimum = np.full(scene.size, np.inf, "f4")
    start = time.perf_counter()
    for _ in range(scene.planes):
        np.minimum(minimum, np.abs(fft.ifft2(waves, norm="forward", workers=-1)), out=minimum)
        waves *= advance
    return Result(minimum, 1e3 * (time.perf_counter() - start))


@functools.cache
def cufft_peer() -> ctypes.CDLL | None:
    nvcc = shutil.which("nvcc")
    if not nvcc:
        return None
    built = BUILD / "cufft_peer.so"
    options = ["-O3", "-arch=native", "-shared", "-Xcompiler=-fPIC", "-lcufft", "-o", str(built)]
    subprocess.run([nvcc, str(ROOT / "bench/cufft_peer.cu"), *options], check=True)
    return ctypes.CDLL(str(built))


def with_cufft(scene: Scene, image: NDArray[Any], batches: list[int]) -> Result | None:
    """Each time is the best over the batch sizes. None without nvcc."""
    peer = cufft_peer()
    if not peer:
        return None
    shape = np.array([*scene.size[::-1], *scene.padded[::-1], scene.planes], "i4")
    steps = np.rint(scene.step * scene.cycles_per_um() % 1 * 2**32).astype("u8").astype("u4")
    inputs = [shape, scene.spectrum(image), steps, scene.bands()]
    power, times = np.empty(scene.size, "f4"), np.empty((len(batches), 2), "f4")
    for batch, row in zip(batches, times, strict=True):
        pointers = [ctypes.c_void_p(array.ctypes.data) for array in (*inputs, power, row)]
        if peer.minimum_image(*pointers[:4], batch, *pointers[4:]) != 0:
            raise RuntimeError(f"cuFFT failed with batches of {batch}")
    return Result(np.sqrt(power), float(times[:, 0].min()), float(times[:, 1].min()), 2e-6)


def with_torch(scene: Scene, image: NDArray[Any]) -> Result | None:
    """Unpadded, 64 planes at a time, with the data on the device. None without PyTorch."""
    try:
        import torch
    except ImportError:
        return None
    if not torch.cuda.is_available():
        return None
    waves = torch.from_numpy(scene.spectrum(image)).cuda()
    waves[0, 0] += 1
    radians = torch.from_numpy((2 * np.pi * scene.step * scene.cycles_per_um()).astype("f4")).cuda()
    batches = torch.arange(scene.planes, device="cuda", dtype=torch.float32).split(64)

    def sweep() -> Any:
        minimum = torch.full(scene.size, math.inf, device="cuda")
        for planes in batches:
            turned = waves * torch.exp(1j * planes[:, None, None] * radians)
            minimum = minimum.minimum(torch.fft.ifft2(turned, norm="forward").abs().amin(0))
        torch.cuda.synchronize()
        return minimum

    return Result(sweep().cpu().numpy(), median_ms(sweep))
