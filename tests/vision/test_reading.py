import struct
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

from igds.errors import IgdsError
from igds.vision.reading import read_picture
from igds_data.practice import draw_field

CLEAN = draw_field(1, ["MCL"], (200, 150)).pixels
DEEP = {bits: np.rint(CLEAN * ((2**bits - 1) / 255)).astype(np.uint16) for bits in (10, 12, 16)}
BLURRED = [cv2.GaussianBlur(CLEAN, (0, 0), sigma) for sigma in (1, 3)]
STACK = np.stack([BLURRED[1], CLEAN, BLURRED[0]])


def error_from_clean(path):
    pixels = read_picture(path).pixels
    assert pixels.shape == CLEAN.shape
    assert pixels.dtype == np.uint8
    assert pixels.flags.writeable and pixels.flags.c_contiguous
    return np.abs(pixels.astype(int) - CLEAN).mean()


@pytest.mark.parametrize(
    ("name", "mode", "options", "tolerance"),
    [
        ("a [1] (é) 细胞.PNG", "RGB", {}, 0),
        ("a.bmp", "RGB", {}, 0),
        ("a.ppm", "RGB", {}, 0),
        ("a.webp", "RGB", {"lossless": True}, 0),
        ("a.JPG", "RGB", {"quality": 95, "progressive": True}, 2),
        ("png-inside.jpg", "RGB", {"format": "PNG"}, 0),
        ("a.tif", "RGB", {"compression": "tiff_lzw"}, 0),
        ("a.tif", "RGB", {"compression": "jpeg", "quality": 95}, 2),
        ("a.tif", "YCbCr", {"compression": "jpeg", "quality": 95}, 2),
        ("a.tif", "YCbCr", {}, 2),
        *((f"a.{suffix}", "RGBA", {}, 0) for suffix in ("png", "tif", "bmp")),
        *((f"a.{suffix}", "P", {}, 2) for suffix in ("png", "tif", "bmp")),
        ("a.tif", "CMYK", {}, 0),
        ("a.jpg", "CMYK", {"quality": 95}, 2),
    ],
)
def test_ordinary_files_read_as_the_clean_one(tmp_path, name, mode, options, tolerance):
    image = Image.fromarray(CLEAN)
    (image.quantize() if mode == "P" else image.convert(mode)).save(tmp_path / name, **options)
    assert error_from_clean(tmp_path / name) <= tolerance


@pytest.mark.parametrize("bits", DEEP)
@pytest.mark.parametrize("suffix", ["png", "tif", "ppm"])
def test_deep_pictures_are_neither_white_nor_black(tmp_path, suffix, bits):
    cv2.imwrite(str(tmp_path / f"a.{suffix}"), DEEP[bits][..., ::-1])
    assert error_from_clean(tmp_path / f"a.{suffix}") == 0


@pytest.mark.parametrize(
    ("samples", "options"),
    [
        (CLEAN / np.float32(255), {"photometric": "rgb"}),
        (DEEP[12], {"byteorder": ">", "bigtiff": True, "tile": (64, 64)}),
        (np.dstack([DEEP[12], np.full(CLEAN.shape[:2], 65535, np.uint16)]), {"photometric": "rgb"}),
        (DEEP[16].transpose(2, 0, 1), {"photometric": "rgb", "planarconfig": "separate"}),
        (CLEAN.transpose(2, 0, 1), {"ome": True, "metadata": {"axes": "CYX"}, "photometric": 1}),
        *(
            (
                CLEAN.transpose(2, 0, 1)[[2, 0, 1]],
                {"ome": True, "metadata": {"axes": "CYX", "Channel": said}, "photometric": 1},
            )
            for said in (
                {"Name": ["Blue", "Red", "Green"]},
                {"Color": [65535, -16776961, 16711935]},
            )
        ),
        (STACK, {"photometric": "rgb"}),
        (STACK, {"ome": True, "metadata": {"axes": "ZYXS"}}),
        (STACK.transpose(0, 3, 1, 2), {"imagej": True, "metadata": {"axes": "ZCYX"}}),
    ],
)
def test_tiff_layouts_and_focus_stacks(tmp_path, samples, options):
    tifffile.imwrite(tmp_path / "a.tif", samples, **options)
    assert error_from_clean(tmp_path / "a.tif") == 0


def test_a_stack_saved_page_by_page_passes_over_its_thumbnail(tmp_path):
    for page in (CLEAN[::4, ::4], *STACK):
        tifffile.imwrite(tmp_path / "a.tif", page, append=True)
    assert error_from_clean(tmp_path / "a.tif") == 0


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    list(
        enumerate(
            [
                CLEAN,
                CLEAN[:, ::-1],
                CLEAN[::-1, ::-1],
                CLEAN[::-1],
                CLEAN.swapaxes(0, 1),
                np.rot90(CLEAN),
                CLEAN[::-1, ::-1].swapaxes(0, 1),
                np.rot90(CLEAN, -1),
            ],
            1,
        )
    ),
)
def test_every_orientation_is_set_upright(tmp_path, suffix, orientation, stored):
    exif = Image.Exif()
    exif[274] = orientation
    options = {"quality": 95} if suffix == "jpg" else {}
    Image.fromarray(stored).save(tmp_path / f"a.{suffix}", exif=exif, **options)
    assert error_from_clean(tmp_path / f"a.{suffix}") < 2


@pytest.mark.parametrize("suffix", ["png", "tif", "jpg"])
def test_a_colour_profile_is_followed(tmp_path, suffix):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red_and_blue_swapped = (
        srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    )
    options = {"quality": 98, "subsampling": 0} if suffix == "jpg" else {}
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(CLEAN[..., ::-1]).save(path, icc_profile=red_and_blue_swapped, **options)
    assert error_from_clean(path) < 2


def test_what_is_cut_away_turns_white_and_the_rest_keeps_its_colour(tmp_path):
    rgba = np.dstack([CLEAN, np.full(CLEAN.shape[:2], 200, np.uint8)])
    rgba[:10] = 0
    Image.fromarray(rgba).save(tmp_path / "a.png")
    pixels = read_picture(tmp_path / "a.png").pixels
    assert (pixels[:10] == 255).all()
    assert (pixels[10:] == CLEAN[10:]).all()


@pytest.mark.parametrize(
    ("options", "pixel_um"),
    [
        ({"ome": True, "metadata": {"PhysicalSizeX": 0.12}}, 0.12),
        ({"ome": True, "metadata": {"PhysicalSizeX": 120, "PhysicalSizeXUnit": "nm"}}, 0.12),
        ({"ome": True, "metadata": {"PhysicalSizeX": 1.0}}, None),
        ({"ome": True}, None),
        ({"imagej": True, "resolution": (8, 8), "metadata": {"unit": "um"}}, 0.125),
        ({"resolution": (1e5, 1e5), "resolutionunit": "centimeter"}, 0.1),
        ({"resolution": (72, 72), "resolutionunit": "inch"}, None),
        ({}, None),
    ],
)
def test_the_scale_is_taken_only_from_a_real_calibration(tmp_path, options, pixel_um):
    tifffile.imwrite(tmp_path / "a.tif", CLEAN, **options)
    assert read_picture(tmp_path / "a.tif").pixel_um == pytest.approx(pixel_um)


@pytest.mark.parametrize("dpi", [72, 300, 2400])
def test_a_printing_resolution_is_no_scale(tmp_path, dpi):
    Image.fromarray(CLEAN).save(tmp_path / "a.jpg", dpi=(dpi, dpi))
    assert read_picture(tmp_path / "a.jpg").pixel_um is None


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_greyscale_is_named(tmp_path, suffix, mode):
    Image.fromarray(CLEAN).convert("L").convert(mode).save(tmp_path / f"a.{suffix}")
    with pytest.raises(IgdsError, match="greyscale"):
        read_picture(tmp_path / f"a.{suffix}")


def test_three_grey_pages_are_not_taken_for_colours(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", STACK[..., 1], photometric="minisblack")
    with pytest.raises(IgdsError, match="greyscale"):
        read_picture(tmp_path / "a.tif")


@pytest.mark.parametrize("suffix", ["jpg", "png", "bmp", "ppm", "tif"])
@pytest.mark.parametrize("kept", [0.5, 0.95])
@pytest.mark.parametrize("writer", ["pillow", "opencv"])
def test_truncation_is_named(tmp_path, suffix, kept, writer):
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(CLEAN).save(path) if writer == "pillow" else cv2.imwrite(str(path), CLEAN)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(IgdsError, match="truncated"):
        read_picture(path)


def test_a_truncated_stack_is_not_read_as_its_first_page(tmp_path):
    path = tmp_path / "a.tif"
    first, *rest = map(Image.fromarray, STACK)
    first.save(path, save_all=True, append_images=rest, compression="tiff_lzw")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(IgdsError, match="truncated"):
        read_picture(path)


def test_a_huge_picture_is_refused_from_its_header(tmp_path):
    header = b"IHDR" + struct.pack(">IIBBBBB", 50_000, 50_000, 8, 2, 0, 0, 0)
    chunk = struct.pack(">I", 13) + header + struct.pack(">I", zlib.crc32(header))
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + chunk + b"\0\0\0\0IDAT")
    tifffile.imwrite(tmp_path / "a.tif", shape=(12_000, 12_000, 3), dtype=np.uint8)
    for name in ("a.png", "a.tif"):
        with pytest.raises(IgdsError, match="over 120 megapixels"):
            read_picture(tmp_path / name)


def test_what_is_no_picture_is_named(tmp_path):
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "text.jpg").write_text("hello")
    causes = {"empty.jpg": "empty", "text.jpg": "not a JPEG", "gone": "no such", ".": "ordinary"}
    for name, cause in causes.items():
        with pytest.raises(IgdsError, match=cause):
            read_picture(tmp_path / name)


def test_other_programs_files(data):
    formats = data / "formats"
    assert read_picture(formats / "cmu-1-small-region.svs").pixel_um == 0.499
    planar = read_picture(formats / "tiff_tiled_planar_16bit_RGB.tiff").pixels
    assert (planar == read_picture(formats / "tiff_16bit_RGB.tiff").pixels).all()
    for name in ("12in16bit.tif", "z-series.ome.tif"):
        with pytest.raises(IgdsError, match="greyscale"):
            read_picture(formats / name)
