"""The filters against ImageJ, SciPy, Pillow and NumPy."""

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage

import imagej


def noise(shape, dtype, largest):
    return (np.random.default_rng(1).random(shape) * largest).astype(dtype)


@pytest.fixture
def apply(cornu, tmp_path):
    def run(words, image, *flags, **keywords):
        np.save(tmp_path / "in.npy", image[None])
        done = cornu("filter", *words.split(), "in.npy", *flags, "-o", "out.npy", **keywords)
        return done.stderr if done.returncode else np.load(tmp_path / "out.npy")[0]

    return run


@pytest.mark.skipif(not imagej.is_available(), reason="needs libij-java and a JDK")
def test_sobel_equals_imagej_bit_for_bit(cornu, devices, tmp_path):
    kinds = [("u1", 90, ()), ("u1", 255, (3,)), ("u2", 40000, ()), ("f4", 1000, ())]
    images = [
        noise((*shape, *channels), dtype, largest)
        for shape in [(203, 208), (31, 45), (1, 9), (9, 1), (2, 2)]
        for dtype, largest, channels in kinds
    ]
    paths = [tmp_path / f"{index}.tif" for index in range(len(images))]
    for path, image in zip(paths, images, strict=True):
        tifffile.imwrite(path, image, photometric="rgb" if image.ndim == 3 else "minisblack")
    for index, (wanted, _) in enumerate(imagej.find_edges(paths)):
        for device in devices if index < 8 else ["cpu"]:
            cornu("filter", "sobel", paths[index], "--device", device, "-o", "out.npy")
            got = np.load(tmp_path / "out.npy")[0]
            assert got.dtype == wanted.dtype
            assert got.tobytes() == wanted.tobytes(), (device, got.shape, got.dtype)


def test_sobel_takes_other_types_as_floats(apply):
    image = noise((9, 11), "i2", 2000) - 1000
    wanted = np.hypot(*(ndimage.sobel(image * 1.0, axis, mode="nearest") for axis in (0, 1)))
    np.testing.assert_allclose(apply("sobel", image), wanted, rtol=1e-6)


@pytest.mark.parametrize(("shape", "sigma"), [((37, 301), 2.5), ((5, 4, 3), 3), ((6, 7), 0)])
def test_blur_equals_scipy(apply, device, shape, sigma):
    image = noise(shape, "f4", 1)
    wanted = ndimage.gaussian_filter(image, (sigma, sigma, 0)[: image.ndim], mode="nearest")
    got = apply("blur", image, "--sigma", sigma, "--device", device)
    np.testing.assert_allclose(got, wanted, atol=1e-6)


def test_blur_rounds_to_the_input_type(apply):
    image = noise((20, 30), "u2", 65535)
    got = apply("blur", image)
    assert got.dtype == "u2"
    assert np.abs(got - ndimage.gaussian_filter(image * 1.0, 2, mode="nearest")).max() < 0.52


@pytest.mark.parametrize("size", [(13, 9), (101, 64)])
def test_resize_equals_pillow(apply, device, size):
    image = noise((31, 47), "f4", 1)
    for method, pillow in [("linear", Image.BILINEAR), ("nearest", Image.NEAREST)]:
        flags = ["--size", "{}x{}".format(*size), "--method", method, "--device", device]
        wanted = Image.fromarray(image).resize(size, pillow)
        np.testing.assert_allclose(apply("resize", image, *flags), wanted, atol=1e-6)


def test_resize_keeps_colours_apart(apply):
    image = noise((6, 8, 3), "u1", 255)
    got = apply("resize", image, "--scale", 2, "--method", "nearest")
    np.testing.assert_array_equal(got, image.repeat(2, 0).repeat(2, 1))


def test_threshold_and_crop(apply, device):
    image = noise((9, 70), "u2", 9)
    got = apply("threshold", image, "--level", 4, "--device", device)
    np.testing.assert_array_equal(got, 255 * (image > 4))
    np.testing.assert_array_equal(apply("threshold", image, "--level", 4, "--invert"), 255 - got)
    colour = noise((9, 70, 3), "u2", 999)
    got = apply("crop", colour, "--size", "67x4", "--left", 3, "--top", 2, "--device", device)
    np.testing.assert_array_equal(got, colour[2:6, 3:])


def test_arithmetic_equals_numpy(apply, device, tmp_path):
    image = noise((7, 33), "u1", 255)
    other = image[::-1] + np.float32(0.25)
    np.save(tmp_path / "other.npy", other)
    for name in ["add", "subtract", "multiply", "divide", "minimum", "maximum", "difference"]:
        wanted = getattr(np, name)(image, other) if name != "difference" else abs(image - other)
        flags = ["--other", "other.npy", "--type", "float32", "--device", device]
        np.testing.assert_allclose(apply(f"arithmetic {name}", image, *flags), wanted, rtol=1e-6)
    got = apply("arithmetic subtract", image, "--value", 100.4, "--device", device)
    np.testing.assert_array_equal(got, (image.astype(int) - 100).clip(0))


@pytest.mark.parametrize(
    ("words", "flags", "cause"),
    [
        ("crop", ["--size", "5x5", "--left", 2], "does not fit in the image of 6x5"),
        ("crop", ["--size", "5x0"], "out of range"),
        ("resize", [], "either a size or a scale"),
        ("resize", ["--size", "99999x2"], "at most 65536"),
        ("arithmetic add", [], "either an image or a value"),
        ("arithmetic plus", ["--value", 1], "not one of add|"),
    ],
)
def test_mistakes_are_named(apply, words, flags, cause):
    assert cause in apply(words, noise((5, 6), "u1", 9), *flags, status=2)
