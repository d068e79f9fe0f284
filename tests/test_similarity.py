import json

import cv2
import numpy as np
import pytest
from PIL import Image

from support import read_table, run_cornu

HAS_SURF = "no SURF" not in run_cornu("match", "a", "b", status=None).stderr
needs_surf = pytest.mark.skipif(not HAS_SURF, reason="built without SURF")


@pytest.fixture(autouse=True)
def on_the_cpu_unless_named(monkeypatch):
    monkeypatch.setenv("CORNU_DEVICE", "cpu")


def leaves(seed, height=240, width=320):
    """Discs of random sizes and colours."""
    random = np.random.default_rng(seed)
    image = np.full((height, width, 3), 128, "u1")
    for radius in np.geomspace(40, 3, 500):
        centre = random.integers(0, (width, height)).tolist()
        cv2.circle(image, centre, int(radius), random.integers(0, 256, 3).tolist(), -1, cv2.LINE_AA)
    return image


@pytest.fixture
def save(tmp_path):
    def save_image(name, image):
        if name.endswith(".npy"):
            np.save(tmp_path / name, image[None])
        else:
            Image.fromarray(image).save(tmp_path / name)
        return name

    return save_image


@pytest.fixture
def compare(cornu):
    return lambda *arguments: json.loads(cornu("compare", *arguments, "--json").stdout)


def opencv_distance(*images):
    counts = [cv2.calcHist([image], [0, 1, 2], None, [8] * 3, [0, 256] * 3) for image in images]
    return cv2.compareHist(*counts, cv2.HISTCMP_BHATTACHARYYA)


def errors_px(printed, homography):
    table = read_table(printed)
    mapped = homography @ [table["x1_px"], table["y1_px"], np.ones(len(table["x1_px"]))]
    return mapped[:2] / mapped[2] - [table["x2_px"], table["y2_px"]]


def test_the_distance_is_opencvs_for_any_sizes(compare, save, device):
    colour, small, grey = leaves(1), leaves(2, 97, 131), leaves(3)[..., 0]
    save("a.png", colour)
    for image, as_colour in ((small, small), (grey, np.dstack([grey] * 3))):
        found = compare("a.png", save("b.png", image), "--device", device)
        assert abs(found["histogram_distance"] - opencv_distance(colour, as_colour)) < 1e-6
        assert found["similar"] is False


@needs_surf
def test_the_four_oxford_pairs(cornu, shared, device):
    errors = []
    for folder in (shared / "data/features/graf", shared / "data/features/boat"):
        for n in (2, 3):
            done = cornu("match", folder / "img1.png", folder / f"img{n}.png", "--device", device)
            errors += list(np.hypot(*errors_px(done.stdout, np.loadtxt(folder / f"H1to{n}p"))))
    correct = np.less(errors, 3)
    assert correct.sum() >= 2700
    assert correct.mean() >= 0.75


@needs_surf
@pytest.mark.parametrize(("degrees", "scale"), [(35, 1), (180, 1), (-100, 0.7), (10, 1.6)])
def test_matches_follow_turns_and_zooms_without_bias(cornu, save, degrees, scale):
    image, motion = leaves(1), cv2.getRotationMatrix2D((160, 120), degrees, scale)
    moved = cv2.warpAffine(image, motion, (320, 240))
    done = cornu("match", save("a.png", image), save("b.png", moved))
    errors = errors_px(done.stdout, np.vstack([motion, [0, 0, 1]]))
    correct = np.hypot(*errors) < 3
    assert correct.sum() > 80
    assert correct.mean() >= 0.75
    assert np.abs(np.median(errors, 1)).max() < 0.15


@needs_surf
def test_the_limits_decide(compare, save):
    names = save("a.png", leaves(1)), save("b.png", np.roll(leaves(1), 9, 1)[:200])
    found = compare(*names)
    distance, ratio = found["histogram_distance"], found["keypoint_ratio"]
    assert found["similar"] is True
    assert ratio == pytest.approx(found["matches"] / found["reference_keypoints"])
    assert not compare(*names, "--max-distance", 0.99 * distance)["similar"]
    assert not compare(*names, "--min-ratio", 1.01 * ratio)["similar"]
    assert compare(*names, "--max-points", 50)["keypoints"] == 50
    assert compare(*names, "--threshold", 200)["keypoints"] < found["keypoints"]
    assert compare(*names, "--ratio-test", 0.1)["matches"] < found["matches"]


@needs_surf
def test_images_without_key_points_and_with_many_equal_ones(cornu, compare, save):
    save("board.png", np.kron(np.indices((20, 30)).sum(0) % 2 * 255, np.ones((8, 8))).astype("u1"))
    save("flat.png", np.full((90, 70), 7, "u1"))
    save("dot.png", np.full((1, 1), 7, "u1"))
    pairs = {"board board": 1, "board flat": 0, "flat board": 0, "flat dot": 1, "dot dot": 1}
    for pair, ratio in pairs.items():
        found = compare(*(f"{name}.png" for name in pair.split()))
        assert (found["keypoint_ratio"], found["similar"]) == (ratio, bool(ratio)), pair
    done = cornu("match", "flat.png", "board.png", "--picture", "none.png")
    assert done.stdout == "x1_px,y1_px,x2_px,y2_px,distance,frame\n"
    assert "the reference has no key points" in done.stderr


def test_other_types_keep_their_upper_eight_bits(cornu, save, device):
    image = leaves(1)
    others = [image.astype("u2") * 257, image.astype("u2") << 4, image / 255, image.astype("f4")]
    others += [np.dstack([image, image[..., 0]]), (image.astype("i2") - 128) * 256]
    others[3][tuple(np.argwhere(image == 0)[0])] = np.nan
    names = [save(f"b{i}.npy", other) for i, other in enumerate(others)]
    table = read_table(cornu("compare", save("a.png", image), *names, "--device", device).stdout)
    assert list(table["histogram_distance"]) == [0] * len(others)
    assert list(table["matches"]) == list(table["reference_keypoints"])


def test_a_row_does_not_depend_on_the_other_images(cornu, compare, save):
    dim = leaves(1).astype("u2") * 4
    names = [save(f"b{i}.npy", image) for i, image in enumerate([dim, dim * 8, dim[9:, 5:]])]
    printed = cornu("compare", names[0], *names, "--json").stdout
    rows = list(map(json.loads, printed.splitlines()))
    assert rows == [
        {**compare(names[0], name), "frame": i, "file": name} for i, name in enumerate(names)
    ]
    assert rows[1]["histogram_distance"] > 0.9
    assert compare(*names[:2], "--white", 65536)["histogram_distance"] == 0


def test_the_reference_is_analysed_once(cornu, save):
    names = [save(f"b{i}.png", leaves(i, 60 + i, 80)) for i in range(4)]
    profile = cornu("compare", *names, "--profile").stderr
    calls = {line.split()[1]: line.split()[2] for line in profile.splitlines()}
    assert calls["count_colours"] == "4"
    assert calls.get("surf_detect") == ("4" if HAS_SURF else None)


@needs_surf
def test_matches_repeat_whatever_the_threads(cornu, save):
    names = save("a.png", leaves(1, 400, 600)), save("b.png", leaves(1, 400, 600)[3:, 7:])
    assert len({cornu("match", *names, "--threads", count).stdout for count in (1, 5)}) == 1


@needs_surf
def test_the_picture_marks_both_ends_of_a_match(cornu, save, tmp_path):
    image = leaves(1)
    names = save("a.png", image), save("b.png", image[40:, 60:, 1].copy())
    table = read_table(cornu("match", *names, "--picture", "both.png").stdout)
    picture = np.asarray(Image.open(tmp_path / "both.png"))
    assert picture.shape == (240, 320 + 8 + 260, 3)
    for x, y in (
        (table["x1_px"][0], table["y1_px"][0]),
        (table["x2_px"][0] + 328, table["y2_px"][0]),
    ):
        assert np.ptp(picture[round(y), round(x)]) > 40
    assert not np.ptp(picture[:, :20], axis=2).any()


def test_json_keeps_odd_file_names(cornu, save):
    names = [save(name, leaves(1, 40, 40)) for name in ('a"\\\t.png', "bµ.png")]
    printed = cornu("compare", names[0], *names, "--json").stdout
    assert [json.loads(line)["file"] for line in printed.splitlines()] == names


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["a.png"], 2, "no input"),
        (["missing.png", "a.png"], 1, "missing.png"),
        (["stack.npy", "a.png"], 1, "has 3 frames"),
        (["a.png", "complex.npy"], 1, "complex"),
        (["a.png", "a.png", "--min-ratio", "2"], 2, "--min-ratio"),
    ],
)
def test_mistakes_are_named(cornu, save, tmp_path, arguments, status, cause):
    save("a.png", leaves(1, 40, 40))
    save("complex.npy", np.ones((40, 40), "c8"))
    np.save(tmp_path / "stack.npy", np.zeros((3, 40, 40), "u1"))
    assert cause in cornu("compare", *arguments, status=status).stderr


@pytest.mark.skipif(HAS_SURF, reason="built with SURF")
def test_without_surf_the_histograms_decide(cornu, compare, save):
    name = save("a.png", leaves(1))
    found = compare(name, name)
    assert (found["keypoint_ratio"], found["similar"]) == (None, True)
    assert "CORNU_SURF" in cornu("match", name, name, status=2).stderr


@pytest.mark.parametrize("flat", [(31, 31, 31), (63, 127, 200), (159, 159, 159)])
def test_one_level_does_not_make_flat_colours_unlike(cornu, tmp_path, flat, device):
    random = np.random.default_rng(1)
    image = np.full((1, 120, 160, 3), flat, "u1")
    for y, x in random.integers(15, 95, (12, 2)):
        image[0, y : y + 9, x : x + 9] = random.integers(0, 200, 3)
    changes = [1, random.integers(0, 3, image.shape), 40]
    np.save(tmp_path / "a.npy", image)
    np.save(tmp_path / "b.npy", np.concatenate([image + change for change in changes]).astype("u1"))
    found = read_table(cornu("compare", "a.npy", "b.npy", "--device", device).stdout)
    assert list(found["similar"]) == [1, 1, 0]
