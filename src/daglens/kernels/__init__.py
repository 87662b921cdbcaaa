"""Loops over arrays, each run by the interpreter or compiled from the same source.

- engine: the mode, and the marks that make a function a kernel
- cache: which are compiled already
- compiler: the only module that imports numba
- graphs/, tables/, models/, orders/: the kernels, by what they serve
"""
