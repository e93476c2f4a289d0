"""Algorithms over forms. Kernels are plain functions over arrays."""
