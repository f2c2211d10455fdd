"""Whatever a check is handed, it gives a clean value or an InputError."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from saw_nb import InputError
from saw_nb.core import checks
from saw_nb.core.arrays import as_image

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)
ANY_ARRAY = arrays.arrays(
    st.sampled_from("? u1 u2 >u2 u8 i1 i8 f2 f4 >f4 f8 c8 U1".split()),
    arrays.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=4),
)
MASKS = arrays.arrays(bool, arrays.array_shapes(min_dims=2, max_dims=2, max_side=6))


@pytest.mark.parametrize(
    "check",
    [
        lambda values, _: as_image(values),
        checks.as_bands,
        checks.as_plane,
        checks.as_fractions,
        checks.as_mask,
        checks.as_labels,
    ],
)
@seeded
@given(ANY_ARRAY)
def test_any_array_is_cleaned_or_refused(check, values):
    before = values.tobytes()
    with suppress(InputError):
        clean = check(values, "it")
        assert clean.shape[:2] == values.shape[:2]
        assert clean.flags.c_contiguous and clean.dtype.isnative
        assert np.isfinite(clean).all()
    assert values.tobytes() == before


@seeded
@given(MASKS, st.sampled_from(["u1", "u2", "i8", "f4"]), st.sampled_from([1, 255]), st.booleans())
def test_a_mask_means_the_same_in_every_form(mask, kind, top, as_rgb):
    form = mask.astype(kind) * np.array(top, kind)
    form = np.dstack([form] * 3) if as_rgb else form
    assert np.array_equal(checks.as_mask(form, "it", mask.shape), mask)


@seeded
@given(st.lists(st.floats(-20, 20) | st.floats(), min_size=4, max_size=4))
def test_a_box_lies_in_its_photo(corners):
    with suppress(InputError):
        box = checks.as_box(corners, "it", (7, 9))
        assert 0 <= box.x0 < box.x1 <= 9
        assert 0 <= box.y0 < box.y1 <= 7
