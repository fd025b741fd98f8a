import numpy as np
import pytest
from PIL import Image

import priorcheck as pc
from priorcheck.empirical.readers import samples

LEVELS = np.arange(12, dtype=np.uint8).reshape(3, 4)


def reread(tmp_path, image, name, **options):
    image = image if isinstance(image, Image.Image) else Image.fromarray(image)
    image.save(tmp_path / name, **options)
    return pc.load_image(tmp_path / name)


def test_a_palette_gives_its_colours_not_its_indices(tmp_path):
    image = Image.fromarray(LEVELS).convert("P")
    image.putpalette(np.repeat(255 - 20 * np.arange(12), 3).tolist())
    assert reread(tmp_path, image, "a.png", bits=4) == pytest.approx(1 - 20 * LEVELS / 255)


@pytest.mark.parametrize(
    ("name", "dtype"), [("a.png", "<u2"), ("a.tif", "<u2"), ("a.tif", ">u2"), ("a.pgm", "<u2")]
)
def test_sixteen_bits_are_all_kept(name, dtype, tmp_path):
    values = 5003 * LEVELS.astype(int)
    assert reread(tmp_path, values.astype(dtype), name) == pytest.approx(values / 65535)


def test_transparency_is_laid_over_white(tmp_path):
    pixels = np.uint8([[[255, 0, 0, 255], [0, 0, 0, 0], [0, 0, 0, 51]]])
    expected = np.array([[[1, 0, 0], [1, 1, 1], [0.8, 0.8, 0.8]]])
    assert reread(tmp_path, pixels, "a.png") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "dtype"), [("a.jpg", "u1"), ("a.png", "u1"), ("a.tif", "u1"), ("a.tif", "u2")]
)
def test_a_photo_is_turned_upright(name, dtype, tmp_path):
    stored, exif = np.kron(LEVELS / 11, np.ones((8, 8))), Image.Exif()
    exif[0x0112] = 6  # to be turned a quarter clockwise
    found = reread(tmp_path, (stored * np.iinfo(dtype).max).astype(dtype), name, exif=exif)
    assert found == pytest.approx(np.rot90(stored, -1), abs=0.02)


def test_floats_cmyk_and_single_bits(tmp_path):
    assert reread(tmp_path, np.float32(LEVELS / 11), "a.tif") == pytest.approx(LEVELS / 11)
    assert reread(tmp_path, LEVELS > 5, "a.png").tolist() == (LEVELS > 5).tolist()
    cyan = reread(tmp_path, Image.new("CMYK", (8, 8), (255, 0, 0, 0)), "a.jpg")
    assert cyan[0, 0] == pytest.approx([0, 1, 1], abs=0.02)


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (np.float32(LEVELS), {}, "from 0 to 11"),
        (np.int32(LEVELS), {}, "integers"),
        (LEVELS, {"save_all": True, "append_images": [Image.fromarray(LEVELS)]}, "several frames"),
    ],
)
def test_an_ambiguous_tiff_is_refused(image, options, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        reread(tmp_path, image, "a.tif", **options)


def test_a_damaged_file_is_refused(tmp_path, rng):
    reread(tmp_path, rng.integers(256, size=(64, 64), dtype=np.uint8), "a.png")
    for content in ((tmp_path / "a.png").read_bytes()[:2000], b"not an image"):
        (tmp_path / "a.png").write_bytes(content)
        with pytest.raises(ValueError, match="cannot read"):
            pc.load_image(tmp_path / "a.png")


def test_faces_are_centre_crops_in_colour(tmp_path):
    Image.fromarray(np.pad(np.full((100, 140), 51, np.uint8), ((0, 0), (80, 80)))).save(
        tmp_path / "a.png"
    )
    assert samples.faces(tmp_path, 5)[0] == pytest.approx(np.full((64, 64, 3), 0.2))
    assert samples.portrait().shape == (64, 64, 3)
