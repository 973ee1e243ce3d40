"""A CPU simulator for CUDA C: compile to PTX, parse, execute, observe.

Lessons reach it through `cudalab` and the `pycuda` names. Nothing in this package is a
public interface; docs/code.md has the map.
"""
