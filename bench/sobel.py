"""Sobel on every back end, against a plain copy, NPP and ImageJ.

NPP's kernel gives the gradient along one axis only, which is less work than the magnitude.
"""

import argparse
import ctypes
import importlib.util
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from scipy import ndimage

import imagej
from library import median_ms
from on_device import first_devices, time_operation

NPP_TYPES = {"uint8": "8u", "float32": "32f"}
NPP_BORDER_REPLICATE = 2
NPP_CALLS = 20
CHECKED_ROWS = 64


class Pair(ctypes.Structure):
    _fields_ = (("x", ctypes.c_int), ("y", ctypes.c_int))


class NppStreamContext(ctypes.Structure):
    _fields_ = (
        ("stream", ctypes.c_void_p),
        ("device", ctypes.c_int),
        ("multiprocessors", ctypes.c_int),
        ("threads_per_multiprocessor", ctypes.c_int),
        ("threads_per_block", ctypes.c_int),
        ("shared_bytes", ctypes.c_size_t),
        ("major", ctypes.c_int),
        ("minor", ctypes.c_int),
        ("flags", ctypes.c_uint),
        ("reserved", ctypes.c_int),
    )


def gradient(image: NDArray[Any], axis: int) -> NDArray[np.float64]:
    top = image[: CHECKED_ROWS + 1].astype("f8")
    return np.asarray(ndimage.sobel(top, axis, mode="nearest")[:CHECKED_ROWS])


def verify(name: str, result: NDArray[Any], wanted: NDArray[np.float64]) -> None:
    if result.dtype.kind == "u":
        wanted = np.floor(wanted + 1e-9).clip(0, np.iinfo(result.dtype).max)
    if not np.allclose(result[:CHECKED_ROWS], wanted, rtol=0, atol=1e-3):
        sys.exit(f"{name} is wrong for {result.dtype}")


def find_npp() -> ctypes.CDLL | None:
    """From the toolkit or the nvidia-npp package. CuPy gives it memory."""
    folders = [Path("/usr/local/cuda/lib64")]
    folders += [folder for root in sys.path for folder in Path(root).glob("nvidia/*/lib")]
    for folder in folders if importlib.util.find_spec("cupy") else []:
        found = [min(folder.glob(f"lib{name}.so.*"), default=None) for name in ("nppc", "nppif")]
        if all(found):
            return [ctypes.CDLL(str(path), ctypes.RTLD_GLOBAL) for path in found][-1]
    return None


def npp_ms(npp: ctypes.CDLL, image: NDArray[Any]) -> float:
    import cupy

    gpu = cupy.cuda.runtime.getDeviceProperties(0)
    keys = "multiProcessorCount maxThreadsPerMultiProcessor maxThreadsPerBlock sharedMemPerBlock"
    context = NppStreamContext(None, 0, *(gpu[key] for key in [*keys.split(), "major", "minor"]))
    source, target = cupy.asarray(image), cupy.empty(image.shape, image.dtype)
    size, pitch = Pair(*image.shape[::-1]), image.strides[0]
    sobel = getattr(npp, f"nppiFilterSobelHorizBorder_{NPP_TYPES[image.dtype.name]}_C1R_Ctx")
    start, end = (ctypes.c_void_p(array.data.ptr) for array in (source, target))

    def run() -> None:
        for _ in range(NPP_CALLS):
            sobel(start, pitch, size, Pair(0, 0), end, pitch, size, NPP_BORDER_REPLICATE, context)
        cupy.cuda.Device().synchronize()

    ms = median_ms(run) / NPP_CALLS
    result, wanted = target.get(), gradient(image, 0)
    verify("NPP", result, wanted * np.sign((result[:CHECKED_ROWS] * wanted).sum()))
    return ms


def compare(device: str, path: Path, image: NDArray[Any]) -> str:
    timing = time_operation(device, "filter.sobel", path, {})
    verify("Cornu", timing.result, np.hypot(gradient(image, 0), gradient(image, 1)))
    line = f"{timing.on_device:.3f} ms, {timing.from_host:.2f} with transfers; "
    line += f"{timing.copy / timing.on_device:.0%} of the copy bandwidth"
    if device == "cuda:0" and image.dtype.name in NPP_TYPES:
        npp = find_npp()
        if not npp:
            return f"{line}; NPP or CuPy is not installed"
        ms = npp_ms(npp, image)
        return f"{line}; NPP {ms:.3f} ms: {ms / timing.on_device:.2f} times (goal 1)"
    if device == "cpu":
        if not imagej.is_available():
            return f"{line}; ImageJ is not installed"
        [(result, ms)] = imagej.find_edges([path], rounds=3)
        if not np.array_equal(result, timing.result):
            sys.exit(f"Cornu differs from ImageJ for {image.dtype}")
        return f"{line}; ImageJ {ms:.0f} ms: {ms / timing.on_device:.1f} times (goal 10)"
    return line


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", nargs="+", help="such as cuda opencl cpu")
    parser.add_argument("--size", type=int, default=8192)
    options = parser.parse_args()
    devices = first_devices(options.devices)
    for device, name in devices.items():
        print(f"{device}: {name}")
    print("The goal on a GPU is 75% of the copy bandwidth for uint16 and float32.")
    noise = np.random.default_rng(1).integers(0, 2**14, (options.size, options.size), "u2")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "image.tif")
        for image in ((noise >> 8).astype("u1"), noise, noise.astype("f4") / 97):
            tifffile.imwrite(path, image)
            print(f"{options.size}x{options.size} {image.dtype}")
            for device in devices:
                print(f"  {device}: {compare(device, path, image)}", flush=True)


if __name__ == "__main__":
    main()
