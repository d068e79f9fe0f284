"""The inputs from which the files in tests/stored were made."""

import os

import numpy as np

from holograms import cut_short, recording

FRAMES, DAMAGED = 8, 1
OPTICS = {"wavelength": "632.8nm", "pixel": "2um", "z": "100um:700um:30um"}


def write_inputs(folder, blank=()):
    """frames/ and dark.npy, with the names, sizes and times that stored runs remember.

    The frames in `blank` show nothing, so whatever is found in them was stored.
    """
    (folder / "frames").mkdir()
    for number, frame in enumerate(recording(FRAMES) + np.uint16(50)):
        shown = np.full_like(frame, 1050) if number in blank else frame
        np.save(folder / f"frames/frame{number}.npy", shown)
    cut_short(folder / f"frames/frame{DAMAGED}.npy")
    np.save(folder / "dark.npy", np.full((96, 96), 50, np.uint16))
    for path in [*folder.glob("frames/*"), folder / "dark.npy"]:
        os.utime(path, (1e9, 1e9))


def shapes():
    """Black shapes on white, one with a hole."""
    image = np.full((24, 32), 255, np.uint8)
    image[3:13, 4:15], image[6:10, 7:11], image[16:21, 18:29] = 0, 255, 0
    return image
