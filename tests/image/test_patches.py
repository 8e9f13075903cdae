import numpy as np
import pytest
from PIL import Image
from sklearn.feature_extraction.image import extract_patches_2d, reconstruct_from_patches_2d

import sparsedim as sd


@pytest.mark.parametrize("shape", [(13, 17), (13, 17, 1), (13, 17, 3)])
@pytest.mark.parametrize("patch_shape", [4, (13, 5), (3, 17), (13, 17)])
@pytest.mark.parametrize("stride", [1, 3, (2, 4)])
def test_extract_then_merge_returns_the_image(rng, shape, patch_shape, stride):
    image = rng.integers(0, 256, shape, np.uint8)
    patches = sd.image.extract_patches(image, patch_shape, stride=stride)
    merged = sd.image.merge_patches(patches, shape, patch_shape, stride=stride)
    np.testing.assert_allclose(merged, image, rtol=1e-15)
    assert merged.dtype == np.float64


def test_patches_and_their_mean_equal_scikit_learn(rng, dtype):
    image = np.asfortranarray(rng.random((140, 170, 3)), dtype)
    expected = extract_patches_2d(image, (4, 5))
    patches = sd.image.extract_patches(image, (4, 5))
    np.testing.assert_array_equal(patches, expected.reshape(len(expected), -1))
    changed = (expected * rng.random(expected.shape)).astype(dtype)
    merged = sd.image.merge_patches(changed.reshape(patches.shape), image.shape, (4, 5))
    np.testing.assert_allclose(merged, reconstruct_from_patches_2d(changed, image.shape), rtol=1e-6)
    assert patches.dtype == merged.dtype == dtype


def test_patches_are_a_copy():
    image = np.ones((4, 4))
    sd.image.extract_patches(image, 4)[:] = 0
    assert image.all()


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (np.ones((5, 20)), r"image of shape \(5, 20\) is smaller than its patch"),
        (np.ones((3, 20, 20)), "channels must be the last axis"),
        (np.ones(20), "image must have shape"),
        (np.pad([[np.nan]], ((9, 0), (4, 8))), "NaN or infinity at row 9, column 4"),
        (np.ones((9, 9)) * 1j, "image is complex"),
        (np.ma.masked_equal(np.eye(9), 1), "image has masked entries"),
        (Image.new("P", (9, 9)), "palette"),
        ("photo.png", "image must hold numbers"),
    ],
)
def test_bad_images_are_refused(image, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sd.image.extract_patches(image, 8)
    with pytest.raises((ValueError, TypeError), match=message):
        sd.image.denoise(image, 1)


def test_patches_that_do_not_make_the_image_are_refused():
    with pytest.raises(ValueError, match=r"patches must have shape \(9, 4\)"):
        sd.image.merge_patches(np.ones((8, 4)), (4, 4), 2)
    with pytest.raises(ValueError, match="stride is larger than the patch"):
        sd.image.merge_patches(np.ones((4, 4)), (5, 5), 2, stride=3)
