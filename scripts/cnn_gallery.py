"""Write the gallery of templates: the command lists them, and runs each on generated pictures."""

import argparse
import csv
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

Row = dict[str, str]
Picture = NDArray[np.uint8]

SIDE, ZOOM, GAP = 48, 2, 3
GREY_WORDS = ("grey", "Grey", "blur", "cell value", "8-bit", "Nine parts")
NOISY = ("Median", "AnisotropicDiffusion", "LocalMaxima", "LocalMinima")
HEAD = """# Template gallery

`make docs` makes this page with `cornu cnn list --details` and `cornu cnn run`. Each picture shows
the input, any second image or mask, and the result. [Cellular neural networks](cnn.md) explains the
terms. A semicolon ends a row of weights, and a single weight is the centre's. Further terms and
layers are in [Cornu's JSON](cnn-templates.md#cornus-json), and the numbers before them are those of
the last layer.

| Template | Picture | Numbers |
|---|---|---|
"""


def shapes() -> Picture:
    image = Image.new("L", (SIDE, SIDE), 255)
    draw = ImageDraw.Draw(image)
    draw.ellipse((3, 4, 19, 20), outline=0, width=4)
    draw.rectangle((26, 4, 39, 16), fill=0)
    draw.rectangle((31, 12, 34, 16), fill=255)
    draw.polygon([(4, 42), (12, 27), (20, 42)], fill=0)
    for line in [(25, 32, 37, 20), (26, 38, 41, 38), (34, 29, 34, 44), (42, 22, 42, 26)]:
        draw.line(line, fill=0)
    draw.line((23, 43, 27, 43), fill=0)
    draw.point([(6, 24), (22, 24), (44, 43), (29, 7), (23, 12)], fill=0)
    draw.point([(39, 31), (41, 31), (40, 32), (39, 33), (41, 33)], fill=0)
    return np.asarray(image)


def greys() -> Picture:
    y, x = np.indices((SIDE, SIDE))
    ball = np.hypot(x - 29, y - 17) / 12
    image = np.where(ball < 1, 30 + 110 * ball**2, 225 - 2.4 * y)
    image[29:41, 7:22] = 215
    return image.astype(np.uint8)


def noisy(image: Picture, has_impulses: bool) -> Picture:
    draws = np.random.default_rng(0).random(image.shape)
    impulses = np.where(abs(draws - 0.5) > 0.45, 255 * (draws > 0.5), image)
    return (impulses if has_impulses else image + 24 * (draws - 0.5)).astype(np.uint8)


def images_for(row: Row) -> dict[str, Picture]:
    """By port."""
    name, (y, x) = row["name"], np.indices((SIDE, SIDE))
    is_grey = any(word in row["description"] for word in GREY_WORDS)
    image = greys() if is_grey else shapes()
    if name.startswith("InverseHalftone"):
        return {"image": np.asarray(Image.fromarray(image).convert("1").convert("L"))}
    if name == "SurfaceInterpolation":
        free = (np.minimum(x, y) > 1) & (np.maximum(x, y) < SIDE - 2) & (x % 6 + y % 6 > 0)
        return {"image": np.where(free, np.uint8(127), greys()), "mask": free * np.uint8(255)}
    if name.startswith("Motion"):
        moves = (y > 24) if name == "MotionRight" else (y > 24) & (x < 22)
        shift = 1 if name == "MotionRight" else 5
        before = np.roll(image, -shift, 1)
        still = np.full_like(image, 255) if name == "MotionRight" else image
        return {"image": image, "previous": np.where(moves, before, still)}
    if name in NOISY:
        return {"image": noisy(image, name == "Median")}
    if row["initial"] != "state":
        return {"image": image}
    band: NDArray[Any] = np.where(abs(y - 12) < 5, 0, 255).astype(np.uint8)
    marks = np.where((abs(y - 12) < 3) & (x < 8), image, np.uint8(255))
    states = {
        "Recall": marks,
        "GlobalConnectivity": image | ~marks,
        "MaskedShadow": np.where(x == SIDE - 1, 0, 255).astype(np.uint8),
        "MaskedErase": 0 * image,
    }
    return {"image": image, "state": states.get(name, image.T if is_grey else band)}


def draw_strip(command: str, row: Row, folder: Path) -> Image.Image:
    images = images_for(row)
    words = [command, "cnn", "run", row["name"], "--device", "cpu", "-o", str(folder / "out.npy")]
    for port, pixels in images.items():
        np.save(folder / f"{port}.npy", pixels)
        words.append(f"--{port}=" * (port != "image") + str(folder / f"{port}.npy"))
    subprocess.run(words, check=True)
    panels = [*images.values(), np.load(folder / "out.npy")[0]]
    framed = [np.pad(panel, 1, constant_values=190) for panel in panels]
    strip = np.hstack([np.pad(one, ((0, 0), (0, GAP)), constant_values=255) for one in framed])
    return Image.fromarray(strip[:, :-GAP].repeat(ZOOM, 0).repeat(ZOOM, 1))


def describe(row: Row) -> str:
    name, others = row["name"], row["other_names"].replace(" ", ", ")
    about = f"**{name}**<br>{row['description']}" + f"<br>Also: {others}" * bool(others)
    numbers = (
        f"A `{row['feedback']}`<br>B `{row['control']}`<br>z {row['z']}, u {row['input']}, "
        f"x0 {row['initial']}<br>boundary {row['boundary']}, dt {row['dt_tau']}, "
        f"time {row['time_tau']}"
    )
    numbers += f"<br>`{row['more']}`" * bool(row["more"])
    return f"| {about} | ![{name}](gallery/{name}.png) | {numbers} |\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command")
    parser.add_argument("docs", type=Path)
    parser.add_argument("--page-only", action="store_true")
    options = parser.parse_args()
    listed = subprocess.check_output([options.command, "cnn", "list", "--details"], text=True)
    rows = list(csv.DictReader(listed.splitlines()))
    (options.docs / "cnn-gallery.md").write_text(HEAD + "".join(map(describe, rows)))
    if options.page_only:
        return
    (options.docs / "gallery").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        for row in rows:
            strip = draw_strip(options.command, row, Path(folder))
            strip.save(options.docs / "gallery" / f"{row['name']}.png", optimize=True)


if __name__ == "__main__":
    main()
