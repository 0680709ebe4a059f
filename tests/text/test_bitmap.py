import numpy as np
import pytest

from corpusclean.text.bitmap import Bitmap


@pytest.mark.parametrize("density", [0, 0.02, 0.5, 1])
@pytest.mark.parametrize("size", [0, 1, 7, 63, 64, 65, 128, 1000])
def test_agrees_with_plain_arrays(size, density):
    marked = np.random.default_rng(size).random(size) < density
    bitmap, positions = Bitmap.of(marked), np.flatnonzero(marked).tolist()

    assert bitmap.count() == len(positions)
    assert bitmap.positions().tolist() == positions
    assert bitmap.counts_before(np.arange(size + 1)).tolist() == [0, *np.cumsum(marked)]
    assert bitmap.doubled().positions().tolist() == [at for at in positions if at - 1 in positions]
