import io

import numpy as np
import pytest
from PIL import Image, ImageOps

from detaudit.exceptions import InputError
from detaudit.images.crops import BLANK_GREY, crops_of
from detaudit.images.headers import read_header
from detaudit.images.pictures import PictureBytes, PictureFile
from detaudit.images.pixels import encode, read_pixels
from detaudit.images.views import Pyramid, Window, window_around


def saved(image, kind, **options):
    stream = io.BytesIO()
    image.save(stream, kind, **options)
    return PictureBytes(stream.getvalue())


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_size_and_pixels_are_those_of_the_upright_picture(kind, orientation):
    pixels = np.zeros((32, 64, 3), np.uint8)
    pixels[:16, :16] = 255
    image = Image.fromarray(pixels)
    exif = image.getexif()
    exif[274] = orientation
    picture, upright = saved(image, kind, exif=exif), np.asarray(ImageOps.exif_transpose(image))

    assert read_header(picture)[:2] == upright.shape[1::-1]
    assert np.abs(read_pixels(picture).astype(int) - upright).mean() < 3


def test_a_dim_16_bit_picture_uses_the_whole_range():
    ramp = np.linspace(1000, 4000, 64 * 8).astype(np.uint16).reshape(8, 64)
    pixels = read_pixels(saved(Image.fromarray(ramp), "PNG"))
    assert (pixels.shape, pixels.min(), pixels.max()) == ((8, 64, 3), 0, 255)


def test_a_picture_above_qts_limit_is_shown():
    image = Image.new("1", (40_000, 1800))
    image.paste(1, (39_000, 0, 40_000, 1800))
    pyramid = Pyramid(read_pixels(saved(image, "PNG")))
    assert pyramid.view(Window(38_990, 0, 4), 80, 8)[0, :, 0].tolist() == [0] * 40 + [255] * 40


def test_a_picture_over_the_limit_is_refused_before_it_is_decoded(monkeypatch):
    monkeypatch.setattr("detaudit.images.headers.MOST_PIXELS", 99)
    with pytest.raises(InputError, match="over the limit"):
        read_pixels(saved(Image.new("L", (10, 10)), "PNG"))


@pytest.mark.parametrize("picture", [PictureBytes(b"not a picture"), PictureFile("/absent.jpg")])
def test_an_unreadable_picture_is_an_input_error(picture):
    with pytest.raises(InputError, match="cannot be read"):
        read_pixels(picture)


@pytest.mark.parametrize("box", [[400, 300, 20, 20], [200, 100, 400, 400], [780, 0, 20, 20]])
def test_a_crop_shows_the_box_where_its_window_says(box):
    x, y, w, h = box
    pixels = np.zeros((600, 800, 3), np.uint8)
    pixels[y : y + h, x : x + w] = 255
    window = window_around(np.array(box, float), np.array([800.0, 600]), 96)
    (crop,) = crops_of(PictureBytes(encode(pixels)), [window], 96)
    rows, columns = np.nonzero(crop[..., 0] > 128 + BLANK_GREY / 2)
    found = [columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1]
    assert found == pytest.approx(window.place(np.array(box)), abs=1.5)
