"""Series, channels, slices and times of TIFF stacks, against tifffile and the OME schema."""

import json

import numpy as np
import pytest
import tifffile

import recordings
import support
from recordings import pattern

STACK = pattern(4, 2, 8, 9, top=4096)  # time, channel


def assert_same(got, wanted):
    np.testing.assert_array_equal(got, wanted, strict=True)


def element(name, *children, **attributes):
    words = "".join(f' {key}="{value}"' for key, value in attributes.items())
    return f"<{name}{words}>{''.join(children)}</{name}>"


def image(*children, name="", order="XYCZT", **attributes):
    return element(
        "Image", element("Pixels", *children, DimensionOrder=order, **attributes), Name=name
    )


def place(page, file=None, **indices):
    uuid = [element("UUID", f"urn:uuid:{file}", FileName=file)] if file else []
    return element(
        "TiffData", *uuid, IFD=page, **{f"First{axis}": indices[axis] for axis in indices}
    )


def write_ome(path, pages, *children, **attributes):
    xml = element("OME", *children, **attributes)
    tifffile.imwrite(path, pages, description=xml, metadata=None, photometric="minisblack")


@pytest.fixture
def info(cornu):
    return lambda *arguments: json.loads(cornu("info", *arguments, "--json").stdout)


@pytest.mark.parametrize("seed", range(18))
def test_any_order_of_axes_reads_back(read, tmp_path, seed):
    choose = np.random.default_rng(seed)
    dialect = ["ome", "imagej", "shaped"][seed % 3]
    volumes = []
    with tifffile.TiffWriter(
        tmp_path / "a.tif",
        byteorder="<>"[choose.integers(2)],
        ome=dialect == "ome",
        imagej=dialect == "imagej",
    ) as file:
        for index in range(choose.integers(1, 4) if dialect == "ome" else 1):
            sizes = [*choose.permutation([choose.integers(2, 5), *choose.integers(1, 4, 2)])]
            colour = [3] if dialect == "ome" and choose.integers(4) == 0 else []
            shape = [*sizes, *choose.integers(5, 12, 2), *colour]
            volumes.append(pattern(*shape, top=65536, seed=seed + index))
            order = "TZC" if dialect == "imagej" else "".join(choose.permutation(list("TZC")))
            stored = np.moveaxis(volumes[-1], ["TZC".index(axis) for axis in order], range(3))
            file.write(
                stored,
                photometric="rgb" if colour else "minisblack",
                compression="zlib" if dialect != "imagej" and choose.integers(2) else None,
                metadata={"axes": order + "YX" + "S" * len(colour), "mode": "composite"},
            )
    for series, volume in enumerate(volumes):
        frames = volume.reshape(-1, *volume.shape[2:])
        joined = np.moveaxis(frames, 1, 3).reshape(*frames[:, 0].shape[:3], -1)
        whole = read("a.tif", "--series", series)
        assert_same(whole, joined if joined.shape[3] > 1 else joined[..., 0])
        for channel in range(volume.shape[2] if volume.shape[2] > 1 else 0):
            chosen = ("a.tif", "--series", series, "--channel", channel)
            assert_same(read(*chosen), frames[:, channel])
            assert_same(read(*chosen, "--slice", volume.shape[1] - 1), volume[:, -1, channel])


def test_a_measurement_stops_and_lists_the_channels(cornu, read, info, tmp_path):
    metadata = {"axes": "TCYX", "Channel": {"Name": ["DAPI", "GFP"]}}
    tifffile.imwrite(tmp_path / "a.ome.tif", STACK, metadata=metadata)
    assert (info("a.ome.tif")["frames"], info("a.ome.tif")["channel_names"]) == (
        4,
        "0 (DAPI), 1 (GFP)",
    )
    assert_same(read("a.ome.tif", "--channel", "gfp"), STACK[:, 1])
    done = cornu("filter", "sobel", "a.ome.tif", "-o", "b.npy", status=2)
    assert "--channel: 0 (DAPI), 1 (GFP)" in done.stderr
    assert "0 (DAPI)" in cornu("info", "a.ome.tif", "--channel", "green", status=2).stderr
    assert "no channel '2'" in cornu("info", "a.ome.tif", "--channel", 2, status=2).stderr


def test_a_flow_chooses_as_the_command_does(cornu, tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as file:
        for stack in (STACK[::-1], STACK):
            file.write(stack, metadata={"axes": "TCYX"})
    nodes = {
        "in": {"type": "read", "parameters": {"path": "a.ome.tif", "series": 1}},
        "edges": {"type": "filter.sobel", "inputs": {"image": "in"}},
        "out": {"type": "write", "inputs": {"data": "edges"}, "parameters": {"path": "b.npy"}},
    }
    (tmp_path / "flow.json").write_text(json.dumps({"cornu_flow": 1, "nodes": nodes}))
    assert "2 channels" in cornu("run", "flow.json", status=2).stderr
    cornu("run", "flow.json", "--set", "in.channel=1")
    np.save(tmp_path / "chosen.npy", STACK[:, 1])
    cornu("filter", "sobel", "chosen.npy", "-o", "c.npy")
    assert_same(np.load(tmp_path / "b.npy"), np.load(tmp_path / "c.npy"))


def test_a_background_need_not_have_the_axes(cornu, tmp_path):
    stack = 2000 + pattern(2, 2, 32, 32, top=20).astype(np.uint16)
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as file:
        for _ in range(2):
            file.write(stack, metadata={"axes": "TCYX"})
    np.save(tmp_path / "chosen.npy", stack[:, 1])
    np.save(tmp_path / "dark.npy", np.full((32, 32), 1000, np.uint16))
    measure = ("speckle", "regions", "--dark", "dark.npy", "--fps", 1)
    chosen = cornu(*measure, "a.ome.tif", "--series", 1, "--channel", 1)
    assert chosen.stdout == cornu(*measure, "chosen.npy").stdout


def test_conversion_keeps_channels_apart_and_slices_in_their_stacks(cornu, read, tmp_path):
    volume = pattern(4, 2, 3, 8, 9)
    metadata = {"axes": "TZCYX", "TimeIncrement": 0.5}
    tifffile.imwrite(tmp_path / "a.ome.tif", volume, metadata=metadata, photometric="minisblack")
    cornu("convert", "a.ome.tif", "-o", "b.tif")
    with tifffile.TiffFile(tmp_path / "b.tif") as file:
        assert (file.series[0].axes, file.imagej_metadata["finterval"]) == ("TZCYX", 0.5)
        assert_same(file.asarray(), volume)
    measure = ("speckle", "regions", "b.tif", "--window", 3)
    assert "3 channels" in cornu(*measure, status=2).stderr
    assert "--slice: 0 to 1" in cornu(*measure, "--channel", 2, status=2).stderr
    table = support.read_table(cornu(*measure, "--channel", 2, "--slice", 1).stdout)
    assert table["time_s"].tolist() == [0, 0.5, 1, 1.5]


@pytest.mark.parametrize("dialect", ["imagej", "ome"])
def test_a_film_that_tifffile_calls_channels_is_frames(read, tmp_path, dialect):
    film = pattern(7, 8, 9)
    tifffile.imwrite(tmp_path / "a.tif", film, **{dialect: True})
    assert_same(read("a.tif"), film)
    assert_same(read("a.tif", "--channel", 5), film[5:6])


def test_stage_positions_are_series_with_their_own_times(cornu, read, info, times, tmp_path):
    def position(number):
        pages = (place(2 * t + number, T=t) for t in range(4))
        planes = (element("Plane", TheT=t, DeltaT=2 + 5 * t + number / 2) for t in range(4))
        return image(*pages, *planes, name=f"Pos{number}", SizeT=4, TimeIncrement=1)

    write_ome(tmp_path / "a.tif", STACK.reshape(8, 8, 9), position(0), position(1))
    assert "0 (Pos0), 1 (Pos1)" in cornu("convert", "a.tif", "-o", "b.npy", status=2).stderr
    assert [info("a.tif")[key] for key in ("series", "frames", "interval_s")] == [2, 4, 5]
    assert_same(read("a.tif", "--series", 0), STACK[:, 0])
    assert_same(read("a.tif", "--series", "Pos1"), STACK[:, 1])
    assert times("a.tif", series=0) == [0, 5, 10, 15]
    assert times("a.tif", series=1) == [0.5, 5.5, 10.5, 15.5]
    assert "not one of its series" in cornu("info", "a.tif", "--series", 2, status=2).stderr


def test_a_missing_page_is_lost_only_to_its_channel(read, tmp_path):
    pages = STACK.reshape(8, 8, 9)[:7]
    write_ome(tmp_path / "a.tif", pages, image(element("TiffData"), SizeC=2, SizeT=4))
    assert_same(read("a.tif", "--channel", 0), STACK[:, 0])
    assert_same(read("a.tif", "--channel", 1, status=3), STACK[:3, 1])


def test_an_acquisition_that_was_stopped_ends_where_it_did(read, tmp_path):
    write_ome(tmp_path / "a.tif", STACK[:, 0], image(*(place(t, T=t) for t in range(4)), SizeT=900))
    assert_same(read("a.tif"), STACK[:, 0])


@pytest.mark.parametrize("holder", ["each", "m.ome.tif", "m.companion.ome"])
def test_a_data_set_in_several_files(cornu, read, tmp_path, holder):
    """The files part in the middle of a time point."""
    names = ["m.ome.tif"] * 3 + ["m_1.ome.tif"] * 5
    places = [place(i - names.index(name), name, C=i % 2, T=i // 2) for i, name in enumerate(names)]
    planes = [
        element("Plane", TheC=i % 2, TheT=i // 2, DeltaT=i // 2 * 50, DeltaTUnit="ms")
        for i in range(8)
    ]
    whole = image(*places, *planes, SizeC=2, SizeT=4, TimeIncrement=0.01)
    folder = tmp_path / "set"
    folder.mkdir()
    for name, pages in zip(names[2:4], np.split(STACK.reshape(8, 8, 9), [3]), strict=True):
        content = whole if holder in ("each", name) else element("BinaryOnly", MetadataFile=holder)
        write_ome(folder / name, pages, content, UUID=f"urn:uuid:{name}")
    if holder.endswith(".ome"):
        (folder / holder).write_text(element("OME", whole))
    for inputs in ("set", "set/*", "set/m_1.ome.tif"):
        assert_same(read(inputs, "--channel", 1), STACK[:, 1])
    done = cornu("speckle", "regions", "set", "--channel", 0, "--window", 3)
    assert support.read_table(done.stdout)["time_s"] == pytest.approx([0, 0.05, 0.1, 0.15])
    cornu("convert", "set/m.ome.tif", "-o", "set/m_1.ome.tif", status=2)
    (folder / "m_1.ome.tif").unlink()
    assert_same(read("set", "--channel", 0, status=3), STACK[:2, 0])


def test_pictures_picked_from_a_data_set_stay_themselves(read, tmp_path):
    places = [place(0, f"z{z}.ome.tif", Z=3 - z) for z in range(4)]
    (tmp_path / "a.companion.ome").write_text(element("OME", image(*places, SizeZ=4)))
    for z in range(4):
        pointer = element("BinaryOnly", MetadataFile="a.companion.ome")
        write_ome(tmp_path / f"z{z}.ome.tif", STACK[z, 0], pointer)
    assert_same(read("z1.ome.tif", "z2.ome.tif"), STACK[1:3, 0])
    assert_same(read("z*.ome.tif"), STACK[::-1, 0])


def test_a_renamed_file_still_finds_its_pages(read, tmp_path):
    here = image(*(place(3 - t, "old.ome.tif", T=t) for t in range(4)), SizeT=4)
    write_ome(tmp_path / "new.ome.tif", STACK[:, 0], here)
    assert_same(read("new.ome.tif"), STACK[::-1, 0])
    elsewhere = image(place(0, "other position.ome.tif"))
    write_ome(tmp_path / "new.ome.tif", STACK[:, 0], elsewhere, here, UUID="urn:uuid:old.ome.tif")
    assert_same(read("new.ome.tif"), STACK[::-1, 0])


def test_stk_has_planes_times_and_a_calibration(read, info, times, tmp_path):
    frames = pattern(6, 8, 9, top=4096)
    for z_step, slices in ((0, 1), (2, 6)):
        (tmp_path / "a.stk").write_bytes(recordings.stk(frames, [7, 17, 27, 47, 57, 67], z_step))
        assert_same(read("a.stk"), frames)
        assert (info("a.stk")["slices"], info("a.stk")["pixel_um"]) == (slices, 0.25)
    assert np.diff(times("a.stk").expected) == pytest.approx(
        [0.01, 0.01, 0.02, 0.01, 0.01], abs=1e-6
    )


def test_conversion_keeps_uneven_times_and_exposures(cornu, times, tmp_path):
    plane = {"DeltaT": [0, 0.1, 0.2, 0.7], "ExposureTime": [0.001, 0.002, 0.004, 0.008]}
    metadata = {"axes": "TYX", "Plane": plane}
    tifffile.imwrite(
        tmp_path / "a.ome.tif", STACK[:, 0], metadata=metadata, photometric="minisblack"
    )
    cornu("convert", "a.ome.tif", "-o", "b.tif")
    cornu("convert", "a.ome.tif", "-o", "f%d.tif")
    assert times("b.tif") == plane["DeltaT"]
    assert_same(tifffile.imread(tmp_path / "b.tif"), STACK[:, 0])
    for name in ("b.tif", "f?.tif"):
        table = support.read_table(cornu("speckle", "regions", name, "--window", 3).stdout)
        assert table["time_s"].tolist() == plane["DeltaT"]
        done = cornu(
            "speckle", "regions", name, "--window", 3, "--beta=1", "--per-second", status=1
        )
        assert "changes from 0.001s to 0.002s" in done.stderr
    with tifffile.TiffFile(tmp_path / "b.tif") as file:
        copied = {"description": file.pages[0].description, "metadata": None}
    tifffile.imwrite(tmp_path / "c.tif", STACK[:, 0], photometric="minisblack", **copied)
    assert "no times" in cornu("info", "c.tif").stderr


def write_volumes(path, interval):
    metadata = {"axes": "TZYX", "finterval": interval, "spacing": 2, "unit": "um"}
    tifffile.imwrite(path, pattern(4, 6, 8, 9), imagej=True, metadata=metadata)


@pytest.mark.parametrize(
    ("stride", "interval", "spacing"),
    [(2, 0.5, 4), (6, 0.5, None), (12, 1, None), (4, 1 / 3, None)],
)
def test_a_stride_through_volumes_keeps_their_times(
    cornu, times, tmp_path, stride, interval, spacing
):
    write_volumes(tmp_path / "a.tif", 0.5)
    cornu("convert", "a.tif", "--frames", f"::{stride}", "-o", "b.tif")
    with tifffile.TiffFile(tmp_path / "b.tif") as file:
        assert file.imagej_metadata["finterval"] == pytest.approx(interval)
        assert file.imagej_metadata.get("spacing") == spacing
    assert times("b.tif") == [0.5 * (frame // 6) for frame in range(0, 24, stride)]


def test_files_of_volumes_follow_each_other_at_their_own_pace(cornu, times, tmp_path):
    for number, interval in enumerate([0.5, 2, 0.5]):
        write_volumes(tmp_path / f"a{number}.tif", interval)
    cornu("convert", "a?.tif", "-o", "b.tif")
    assert times("b.tif") == list(np.repeat([0, 0.5, 1, 1.5, 2, 4, 6, 8, 10, 10.5, 11, 11.5], 6))
