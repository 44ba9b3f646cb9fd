#!/usr/bin/env python3
"""Time NumPy's amax on the cases of kernels.c, and print a line for each."""

import importlib
import os
import sys
import timeit

# By name, so that the script type-checks without NumPy.
try:
    numpy = importlib.import_module("numpy")
except ImportError:
    sys.exit(f"NumPy is not installed for {sys.executable}")

shape = [int(length) for length in os.environ.get("SHAPE", "100x100x151").split("x")]
values = numpy.random.default_rng(1).random(shape, dtype=numpy.float32)
for digits in ("1", "2", "3", "12", "13", "23", "123"):
    axes = tuple(int(digit) - 1 for digit in digits)
    out = numpy.amax(values, axis=axes, keepdims=True)
    times_s = timeit.repeat(lambda: numpy.amax(values, axis=axes, keepdims=True, out=out), repeat=3, number=1)
    print(f"max/axes={digits}: {sorted(times_s)[1]:.9f} s")
