"""A photo reads the same however it was saved. The files are written by other libraries."""

import io
import json
import os
import shutil
import struct
import zlib

import cv2
import numpy as np
import OpenEXR
import pillow_heif
import pytest
import pyvips
import tifffile
from PIL import Image, ImageCms, PngImagePlugin
from skimage.data import chelsea

import saw_nb as saw
from saw_nb.core.color import to_linear, to_srgb
from saw_nb.core.files import bundled
from saw_nb.core.images import picture_size, read_photo, read_pixels

PIXELS = chelsea()[::4, ::4].copy()
CLEAN, PICTURE = PIXELS / 255, Image.fromarray(PIXELS)
# Linear RGB to XYZ under D50, from the published profiles.
SRGB = np.array([[0.4361, 0.3851, 0.1431], [0.2225, 0.7169, 0.0606], [0.0139, 0.0971, 0.7141]])
P3 = np.array([[0.5151, 0.2920, 0.1571], [0.2412, 0.6922, 0.0666], [-0.0011, 0.0419, 0.7841]])
ADOBE = np.array([[0.6097, 0.2053, 0.1492], [0.3111, 0.6257, 0.0632], [0.0195, 0.0609, 0.7446]])
# From linear sRGB, as ITU-R BT.2087 and the ACES documents print them.
TO_2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
TO_ACESCG = np.array([[0.6131, 0.3395, 0.0474], [0.0702, 0.9164, 0.0135], [0.0206, 0.1096, 0.8698]])
ACESCG = (0.713, 0.293, 0.165, 0.830, 0.128, 0.044, 0.32168, 0.33767)
LIGHT = to_linear(CLEAN).astype(np.float32)


def in_gamut(primaries):
    """The picture in another RGB space, and a profile that says so."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    for tag, column in zip((b"rXYZ", b"gXYZ", b"bXYZ"), primaries.T, strict=True):
        (offset,) = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, offset + 8, *np.round(column * 65536).astype(int))
    values = to_srgb(to_linear(CLEAN) @ (np.linalg.inv(primaries) @ SRGB).T)
    return Image.fromarray(np.uint8(values * 255 + 0.5)), bytes(profile)


def profiled(primaries, path):
    picture, profile = in_gamut(primaries)
    if path.suffix == ".heic":
        return pillow_heif.from_pillow(picture).save(
            path, quality=-1, chroma=444, icc_profile=profile
        )
    picture.save(path, icc_profile=profile, quality=98, subsampling=0)


def rotated(path):
    exif = Image.Exif()
    exif[0x0112] = 6
    PICTURE.rotate(90, expand=True).save(path, exif=exif, quality=98, subsampling=0)


def exr(path, light, **header):
    channels = light if isinstance(light, dict) else {"RGB": np.ascontiguousarray(light, "f4")}
    OpenEXR.File(header, channels).write(os.fsencode(path))


def letters(prefix, light):
    return {prefix + letter: light[..., i].copy() for i, letter in enumerate("RGB")}


def window(x0, y0, x1, y1):
    return np.int32([x0, y0]), np.int32([x1 - 1, y1 - 1])


def overscanned(path):
    rows, columns = LIGHT.shape[:2]
    exr(
        path,
        np.pad(LIGHT, ((3, 4), (5, 6), (0, 0))),
        dataWindow=window(-5, -3, columns + 6, rows + 4),
        displayWindow=window(0, 0, columns, rows),
    )


def in_parts(path):
    parts = {"albedo": LIGHT * 0, "beauty": LIGHT}
    OpenEXR.File([OpenEXR.Part({}, {"RGB": v}, name) for name, v in parts.items()]).write(str(path))


def camera_adobe(path):
    exif = Image.Exif()
    exif.get_ifd(0x8769).update({0xA001: 65535, 0xA005: {1: "R03"}})
    values = (LIGHT @ (np.linalg.inv(ADOBE) @ SRGB).T) ** (256 / 563)
    Image.fromarray(np.uint8(values * 255 + 0.5)).save(path, exif=exif, quality=98, subsampling=0)


def named_space(path, encoded, **space):
    codes = np.uint16(encoded * 65535 + 0.5)
    file = pillow_heif.from_bytes("RGB;16", PICTURE.size, codes.tobytes())
    file.save(path, quality=-1, chroma=444, **space)


def pq(path):
    power = (LIGHT @ TO_2020.T * 203 / 10_000) ** 0.1593017578125
    encoded = ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    named_space(path, encoded, color_primaries=9, transfer_characteristics=16)


def linear_png(path):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", 100_000))
    Image.fromarray(np.uint8(LIGHT * 255 + 0.5)).save(path, pnginfo=chunks)


def with_long_history(path):
    chunks = PngImagePlugin.PngInfo()
    chunks.add_text("history", "opened, saved, " * 100_000, zip=True)
    PICTURE.save(path, pnginfo=chunks)


def heic(path):
    pillow_heif.from_pillow(PICTURE).save(path, quality=-1, chroma=444)


SAVERS = {
    "rotated.jpg": rotated,
    "rotated.webp": rotated,
    "progressive.JPEG": lambda path: PICTURE.save(
        path, progressive=True, quality=98, subsampling=0
    ),
    "cmyk.jpg": lambda path: PICTURE.convert("CMYK").save(path, quality=98),
    "p3.jpg": lambda path: profiled(P3, path),
    "adobe primaries.png": lambda path: profiled(ADOBE, path),
    "p3.heic": lambda path: profiled(P3, path),
    "phone.HEIC": heic,
    "camera.HIF": heic,
    "really a heic.jpg": heic,
    "really a jpeg.heic": lambda path: PICTURE.save(path, "jpeg", quality=98, subsampling=0),
    "really an exr.png": lambda path: exr(path, LIGHT),
    "web.avif": lambda path: PICTURE.save(path, quality=100, subsampling="4:4:4"),
    "hdr.heic": pq,
    "named p3.heic": lambda path: named_space(
        path, np.array(in_gamut(P3)[0]) / 255, color_primaries=12, transfer_characteristics=13
    ),
    "_DSC0001.JPG": camera_adobe,
    "linear.png": linear_png,
    "much metadata.png": with_long_history,
    "lab.tif": lambda path: (
        pyvips.Image.new_from_array(PIXELS, interpretation="srgb")
        .colourspace("labs")
        .tiffsave(path)
    ),
    "floats.tif": lambda path: tifffile.imwrite(path, LIGHT, photometric="rgb"),
    "passes.exr": lambda path: exr(
        path, letters("ViewLayer.AO.", LIGHT * 0 + 1) | letters("ViewLayer.Combined.", LIGHT)
    ),
    "half and float.exr": lambda path: exr(
        path, letters("", np.float16(LIGHT)) | {"A": np.ones(LIGHT.shape[:2], "f4")}
    ),
    "premultiplied.exr": lambda path: exr(
        path, letters("", LIGHT / 2) | {"A": np.full(LIGHT.shape[:2], 0.5, "f4")}
    ),
    "overscan.exr": overscanned,
    "parts.exr": in_parts,
    "acescg.exr": lambda path: exr(path, LIGHT @ TO_ACESCG.T, chromaticities=ACESCG),
    "ten bits.heic": lambda path: pillow_heif.from_bytes(
        "RGB;16", PICTURE.size, (PIXELS * np.uint16(257)).tobytes()
    ).save(path, quality=-1, chroma=444),
    "été à noël.webp": lambda path: PICTURE.save(path, lossless=True),
    "lzw.tif": lambda path: PICTURE.save(path, compression="tiff_lzw"),
    "deep.tiff": lambda path: tifffile.imwrite(path, PIXELS * np.uint16(257)),
    "deep.png": lambda path: cv2.imwrite(str(path), PIXELS[..., ::-1] * np.uint16(257)),
    "alpha.png": lambda path: Image.fromarray(np.dstack([PIXELS, PIXELS[..., 0] | 1])).save(path),
    "really a png.jpg": lambda path: PICTURE.save(path, "png"),
    "linear.exr": lambda path: exr(path, to_linear(CLEAN)),
}


@pytest.mark.parametrize("name", SAVERS)
def test_reads_like_the_clean_picture(tmp_path, name):
    SAVERS[name](tmp_path / name)
    image = saw.read_image(tmp_path / name)
    assert picture_size(tmp_path / name) == CLEAN.shape[:2]
    assert image.dtype == np.float32 and np.abs(image - CLEAN).mean() < (
        0.015 if name == "rotated.webp" else 0.007
    )


def test_the_profiles_matter():
    assert all(
        np.abs(np.array(in_gamut(space)[0]) / 255 - CLEAN).mean() > 0.012 for space in (P3, ADOBE)
    )


def test_cmyk_with_a_profile(tmp_path):
    pyvips.Image.new_from_array(PIXELS, interpretation="srgb").icc_transform(
        "cmyk", input_profile="srgb"
    ).write_to_file(tmp_path / "print.jpg", Q=98)
    assert np.abs(saw.read_image(tmp_path / "print.jpg") - CLEAN).mean() < 0.03


@pytest.mark.parametrize("mode", ["L", "LA", "P", "1"])
def test_few_colours(tmp_path, mode):
    PICTURE.convert(mode).save(tmp_path / "few.png")
    assert np.allclose(
        saw.read_image(tmp_path / "few.png"), np.array(PICTURE.convert(mode).convert("RGB")) / 255
    )


@pytest.mark.parametrize("name", ["deep.png", "phone.HEIC", "linear.exr", "lzw.tif"])
def test_a_name_that_is_not_utf8(tmp_path, name):
    SAVERS[name](tmp_path / name)
    path = (tmp_path / name).rename(tmp_path / os.fsdecode(b"caf\xe9" + name.encode()))
    assert np.abs(saw.read_image(path) - CLEAN).mean() < 0.007


@pytest.mark.parametrize("strength", [1, 40])
@pytest.mark.parametrize(("lamp", "side"), [(5000, 1), (np.inf, 1), (5000, 20)])
def test_a_lamp_does_not_set_the_exposure(tmp_path, strength, lamp, side):
    light = strength * LIGHT / np.percentile(LIGHT.max(axis=2), 99.9)
    light[:side, :side] = lamp
    exr(tmp_path / "lamp.exr", light)
    photo = read_photo(tmp_path / "lamp.exr")
    assert np.allclose(photo.image[side:], to_srgb(light / strength)[side:], atol=0.01)
    assert photo.light[0, 0, 0] > 100


def test_a_cropped_render_keeps_its_frame(tmp_path):
    frames = {"dataWindow": window(2, 1, 5, 3), "displayWindow": window(0, 0, 8, 6)}
    exr(tmp_path / "crop.exr", np.ones((2, 3, 3)), **frames)
    expected = np.zeros((6, 8, 3))
    expected[1:3, 2:5] = 1
    assert np.allclose(saw.read_image(tmp_path / "crop.exr"), expected)


@pytest.mark.parametrize("name", ["raw.dng", "raw.tif"])
def test_a_raw_file_is_not_taken_for_its_preview(tmp_path, name):
    tifffile.imwrite(tmp_path / name, PIXELS, extratags=[(50706, "B", 4, (1, 4, 0, 0))])
    with pytest.raises(saw.InputError, match="raw file"):
        saw.read_image(tmp_path / name)


@pytest.mark.parametrize("name", ["a.png", "a.webp", "a.tif"])
def test_hidden_colour_is_neither_read_nor_written(tmp_path, name):
    alpha = np.full(PIXELS.shape[:2], 255, np.uint8)
    alpha[:32] = 0
    rgba = np.dstack([PIXELS, alpha])
    Image.fromarray(rgba).save(tmp_path / name, lossless=True, exact=True)
    photo = read_photo(tmp_path / name)
    assert np.ptp(photo.image[:32]) == 0
    assert (photo.alpha * 255 == alpha).all()

    saw.write_image(tmp_path / name, rgba)
    assert (np.array(Image.open(tmp_path / name))[..., 3] == alpha).all()
    if name != "a.webp":  # whose encoder fills in what is hidden from what is not
        assert not np.array(Image.open(tmp_path / name))[:32].any()


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".webp", ".tif"])
@pytest.mark.parametrize("kind", ["float64", "int64", "uint16"])
def test_written_pictures_look_right_and_are_tagged(tmp_path, suffix, kind):
    forms = {"float64": CLEAN, "int64": np.int64(PIXELS), "uint16": PIXELS * np.uint16(257)}
    saw.write_image(path := tmp_path / f"a{suffix}", forms[kind])
    with Image.open(path) as file:
        assert np.abs(np.array(file) / 255 - CLEAN).mean() < 0.015
        profile = ImageCms.ImageCmsProfile(io.BytesIO(file.info["icc_profile"]))
    assert "sRGB" in ImageCms.getProfileDescription(profile)


@pytest.mark.parametrize(
    ("name", "pixels", "cause"),
    [
        ("a.png", np.float32(PIXELS), "0 to 255 scale"),
        ("a.tif", 3 * LIGHT, "linear=True"),
        ("a.exr", CLEAN, "linear=True"),
        ("a.png", PIXELS.transpose(2, 0, 1), "channels first"),
        ("a.png", -np.ones((4, 4), int), "from 0 to 65535"),
        ("a.png", CLEAN * np.nan, "NaN"),
        ("a.jpg", np.dstack([PIXELS, PIXELS[..., 0]]), "no alpha"),
        ("a.bmp", PIXELS, "extension"),
    ],
)
def test_what_cannot_be_written_faithfully_is_refused(tmp_path, name, pixels, cause):
    with pytest.raises(saw.InputError, match=cause):
        saw.write_image(tmp_path / name, pixels)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["a.tif", "a.exr"])
@pytest.mark.parametrize("light", [9 * LIGHT, 9 * LIGHT[..., 0]], ids=["colour", "grey"])
def test_linear_light_is_written_exactly(tmp_path, name, light):
    saw.write_image(tmp_path / name, light, linear=True)
    assert np.array_equal(read_pixels(tmp_path / name), light)


@pytest.mark.parametrize(
    "name",
    [
        "progressive.JPEG",
        "cmyk.jpg",
        "deep.png",
        "été à noël.webp",
        "phone.HEIC",
        "linear.exr",
        "lzw.tif",
    ],
)
def test_a_cut_file_is_refused(tmp_path, name):
    SAVERS[name](path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(saw.InputError, match=f"{name}: damaged"):
        saw.read_image(path)


def test_a_huge_picture_is_refused_from_its_header(tmp_path):
    PICTURE.save(file := io.BytesIO(), "png")
    data = bytearray(file.getvalue())
    struct.pack_into(">2I", data, 16, 12_000, 9_000)
    struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    (tmp_path / "huge.png").write_bytes(data)
    with pytest.raises(saw.InputError, match="huge.png: 12000 x 9000 .* 100 megapixels"):
        saw.read_image(tmp_path / "huge.png")


def test_annotations_saved_by_other_tools(tmp_path, official):
    shutil.copytree(bundled("data/sample"), sample := tmp_path / "sample")
    records = [json.loads(line) for line in (sample / "annotations.jsonl").read_text().splitlines()]
    for record in records:
        record |= {"photo": str(record["photo"]), "comment": "é"}
        for pair in record["intrinsic_comparisons"]:
            pair["point1"] = str(pair["point1"])
    texts = {
        "annotations.jsonl": "\n".join(map(json.dumps, records)) + "\n\n",
        "frames.csv": (sample / "frames.csv").read_text() + ",,\n",
    }
    for name, text in texts.items():
        (sample / name).write_text(text, "utf-8-sig", newline="\r\n")
    ours, theirs = saw.open_dataset(), saw.open_dataset(sample)
    assert theirs.ids("all") == ours.ids("all")
    assert theirs.annotations("200000").comparisons == ours.annotations("200000").comparisons

    shutil.copytree(official / "saw/saw_splits", tmp_path / "saw_splits")
    np.save(path := tmp_path / "saw_splits/test_ids.npy", np.load(path).astype(str))
    assert saw.open_dataset(tmp_path).ids() == saw.open_dataset(official).ids()
