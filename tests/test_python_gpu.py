"""PyTorch's and CuPy's arrays on a CUDA device. It is skipped where those are missing."""

import contextlib
import importlib.util
import os
from types import SimpleNamespace

import numpy as np

import cornu

OPTICS = {"wavelength": "632.8nm", "pixel": "2um"}
PIXELS = np.random.default_rng(0).integers(0, 255, (3, 256, 384)).astype(np.float32)


def pytorch():
    import torch

    return SimpleNamespace(
        kind=torch.Tensor,
        upload=lambda array: torch.from_numpy(array).cuda(),
        download=lambda tensor: tensor.cpu().numpy(),
        address=lambda tensor: tensor.data_ptr(),
        new_stream=lambda: torch.cuda.stream(torch.cuda.Stream()),
        stall=lambda: torch.cuda._sleep(100_000_000),
        is_busy=lambda: not torch.cuda.current_stream().query(),
        finish=torch.cuda.synchronize,
    )


def cupy():
    import cupy

    spin = cupy.RawKernel(
        'extern "C" __global__ void spin()'
        "{ for (long long start = clock64(); clock64() - start < 100000000;) {} }",
        "spin",
    )
    return SimpleNamespace(
        kind=cupy.ndarray,
        upload=cupy.asarray,
        download=cupy.asnumpy,
        address=lambda array: array.data.ptr,
        new_stream=lambda: cupy.cuda.Stream(non_blocking=True),
        stall=lambda: spin((1,), (1,), ()),
        is_busy=lambda: not cupy.cuda.get_current_stream().done,
        finish=cupy.cuda.runtime.deviceSynchronize,
    )


def assert_like_host(peer, function, array, **arguments):
    found = function(array, **arguments)
    assert isinstance(found, peer.kind)
    wanted = function(peer.download(array), device="cuda:0", **arguments)
    assert np.array_equal(peer.download(found), wanted, equal_nan=True)


def check_values(peer):
    frames = peer.upload(PIXELS)
    misaligned = frames.reshape(-1)[1 : 1 + 256 * 384].reshape(256, 384)
    for array in (frames[0], frames, frames[1, ::2, 5:], frames[2].T, misaligned, frames[0] > 99):
        assert_like_host(peer, cornu.filter.sobel, array)
    on_cpu = cornu.filter.sobel(PIXELS, device="cpu")
    assert np.allclose(peer.download(cornu.filter.sobel(frames)), on_cpu, rtol=1e-6)
    assert_like_host(peer, cornu.speckle.contrast, peer.upload(PIXELS.astype(np.uint8)))
    assert_like_host(
        peer, cornu.holo.reconstruct, frames[0], z="0:90um:30um", kind="complex", **OPTICS
    )


def check_a_tensor_on_the_host(peer):
    if hasattr(peer.kind, "cpu"):
        edges = cornu.filter.sobel(peer.upload(PIXELS).cpu().requires_grad_())
        assert np.array_equal(edges.numpy(), cornu.filter.sobel(PIXELS))


def check_a_table_with_a_background(peer):
    hologram, _ = cornu.holo.simulate(size=(256, 256), z="200um:600um", count=5, **OPTICS)
    background = np.full(hologram.shape, 102, np.float32)
    arguments = {"z": "100um:700um", "method": "quick", **OPTICS}
    found = cornu.holo.detect(
        peer.upload(hologram), background=peer.upload(background), **arguments
    )
    wanted = cornu.holo.detect(hologram, background=background, **arguments)
    assert len(found) > 0 and np.array_equal(found["z_um"], wanted["z_um"])


def check_no_trip_to_the_host(peer):
    os.environ["CORNU_PROFILE"] = "1"
    sobel = cornu.Operation("filter.sobel")
    del os.environ["CORNU_PROFILE"]
    sobel(peer.upload(PIXELS[0]))
    assert not {"upload", "download", "copy"} & set(sobel.profile()["kernel"])
    sobel(PIXELS[0])
    assert {"upload", "download"} <= set(sobel.profile()["kernel"])


def check_order_on_streams(peer):
    """Each stall holds the peer's stream up, so that a missing wait gives wrong values."""
    sobel = cornu.Operation("filter.sobel")
    wanted = [sobel(frame).copy() for frame in PIXELS]
    frames, given, taken = peer.upload(PIXELS), peer.upload(PIXELS[2]), peer.upload(PIXELS[2])
    for stream in (contextlib.nullcontext, peer.new_stream):
        for _ in range(2):  # the first round loads kernels, which waits for the GPU
            given[:], taken[:] = frames[2], 0
            peer.finish()
            with stream():
                peer.stall()
                given[:] = frames[0]
                edges = sobel(given)
                host_went_on = peer.is_busy()
                given[:] = 0
                peer.stall()
                taken[:] = edges
            address = peer.address(edges)
            del edges
            with peer.new_stream():
                edges = sobel(frames[1])
            peer.finish()
            assert peer.address(edges) == address
            assert np.array_equal(peer.download(taken), wanted[0])
            assert np.array_equal(peer.download(edges), wanted[1])
            del edges
        assert host_went_on


def check_that_another_device_is_refused(peer):
    try:
        cornu.filter.sobel(peer.upload(PIXELS[0]), device="cpu")
    except cornu.UsageError as error:
        assert "lies on cuda:0" in str(error)
    else:
        raise AssertionError("it ran on the CPU")


CHECKS = [value for name, value in list(globals().items()) if name.startswith("check_")]
PEERS = {"torch": pytorch, "cupy": cupy}


def pytest_generate_tests(metafunc):
    found = cornu.devices()
    has_cuda = "cuda:0" in found["device"][found["available"] != 0]
    names = [name for name in PEERS if has_cuda and importlib.util.find_spec(name)]
    metafunc.parametrize("library", names)


def test_arrays_stay_on_the_gpu(library):
    peer = PEERS[library]()
    for check in CHECKS:
        check(peer)
