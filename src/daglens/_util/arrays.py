"""The type of an array, whatever it holds."""

from typing import Any

import numpy as np

Array = np.ndarray[Any, np.dtype[Any]]
