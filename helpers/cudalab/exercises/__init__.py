"""The exercises, and `cudalab.check`, which marks them."""
