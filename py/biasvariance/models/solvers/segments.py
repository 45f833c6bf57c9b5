"""Consecutive runs of the rows of a flat array, such as the rows of each node of many trees."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from biasvariance.utils.arrays import Indices

# Below these, `repeat` is faster than a cumulative sum.
_MIN_ROWS_FOR_CUMSUM = 1500
_MIN_MEAN_SIZE_FOR_CUMSUM = 3
_INTEGER_TYPES = {size: np.dtype(f"i{size}") for size in (1, 2, 4, 8)}


class Segments:
    """The runs that have `sizes`, of which there is at least one. None may be empty."""

    def __init__(self, sizes: Indices) -> None:
        self.sizes = sizes
        self.ends = sizes.cumsum()
        self.starts = self.ends - sizes
        self.last_rows = self.ends - 1
        self.row_count = int(self.ends[-1])
        self._uses_cumsum = self.row_count > (
            _MIN_ROWS_FOR_CUMSUM + _MIN_MEAN_SIZE_FOR_CUMSUM * len(sizes)
        )

    def expand(self, values: NDArray[Any]) -> NDArray[Any]:
        """Return `values.repeat(sizes)`, for one value per segment.

        In WebAssembly, `repeat` makes a slow call for each element. Summing the differences of the
        values' bit patterns is four times as fast, and exact, as integer overflow wraps around.
        """
        if not self._uses_cumsum:
            return values.repeat(self.sizes)
        bits = values.view(_INTEGER_TYPES[values.itemsize])
        steps = np.zeros(self.row_count, bits.dtype)
        steps[0] = bits[0]
        steps[self.ends[:-1]] = bits[1:] - bits[:-1]
        return np.add.accumulate(steps, dtype=bits.dtype, out=steps).view(values.dtype)

    def split(
        self, has_split: NDArray[np.bool_], right_starts: Indices
    ) -> tuple[Indices, NDArray[np.bool_]]:
        """Return the sizes once each of `has_split` is cut at `right_starts`, and which are new."""
        child_counts = has_split + 1
        is_new = has_split.repeat(child_counts)
        left_children = is_new.nonzero()[0][::2]
        sizes = self.sizes.repeat(child_counts)
        left_sizes = sizes[left_children] = right_starts - self.starts[has_split]
        sizes[left_children + 1] -= left_sizes
        return sizes, is_new

    def list_indices(self, first_indices: Indices) -> Indices:
        """Return the concatenated ranges that begin at `first_indices` and have `sizes`."""
        indices: Indices = self.expand(first_indices - self.starts)
        indices += np.arange(self.row_count)
        return indices
