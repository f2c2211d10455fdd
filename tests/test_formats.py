"""A photo reads the same however it was saved. The files are written by other libraries."""

import io
import json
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
from PIL import Image, ImageCms
from skimage.data import chelsea

import saw_nb as saw
from saw_nb.core.color import to_linear, to_srgb
from saw_nb.core.files import bundled

PIXELS = chelsea()[::4, ::4].copy()
CLEAN, PICTURE = PIXELS / 255, Image.fromarray(PIXELS)
# Linear RGB to XYZ under D50, from the published profiles.
SRGB = np.array([[0.4361, 0.3851, 0.1431], [0.2225, 0.7169, 0.0606], [0.0139, 0.0971, 0.7141]])
P3 = np.array([[0.5151, 0.2920, 0.1571], [0.2412, 0.6922, 0.0666], [-0.0011, 0.0419, 0.7841]])
ADOBE = np.array([[0.6097, 0.2053, 0.1492], [0.3111, 0.6257, 0.0632], [0.0195, 0.0609, 0.7446]])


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


def exr(path, light):
    OpenEXR.File({}, {"RGB": np.ascontiguousarray(light, np.float32)}).write(str(path))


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
    "phone.HEIC": lambda path: pillow_heif.from_pillow(PICTURE).save(path, quality=-1, chroma=444),
    "ten bits.heic": lambda path: pillow_heif.from_bytes(
        "RGB;16", PICTURE.size, (PIXELS * np.uint16(257)).tobytes()
    ).save(path, quality=-1, chroma=444),
    "été à noël.webp": lambda path: PICTURE.save(path, lossless=True),
    "lzw.tif": lambda path: PICTURE.save(path, compression="tiff_lzw"),
    "deep.tiff": lambda path: tifffile.imwrite(path, PIXELS * np.uint16(257)),
    "deep.png": lambda path: cv2.imwrite(str(path), PIXELS[..., ::-1] * np.uint16(257)),
    "alpha.png": lambda path: Image.fromarray(np.dstack([PIXELS, PIXELS[..., 0]])).save(path),
    "really a png.jpg": lambda path: PICTURE.save(path, "png"),
    "linear.exr": lambda path: exr(path, to_linear(CLEAN)),
}


@pytest.mark.parametrize("name", SAVERS)
def test_reads_like_the_clean_picture(tmp_path, name):
    SAVERS[name](tmp_path / name)
    image = saw.read_image(tmp_path / name)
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


def test_bright_exr_is_scaled_not_clipped(tmp_path):
    exr(tmp_path / "sun.exr", 40 * to_linear(CLEAN))
    assert np.allclose(
        to_linear(saw.read_image(tmp_path / "sun.exr")),
        to_linear(CLEAN) / to_linear(CLEAN).max(),
        atol=1e-5,
    )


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
