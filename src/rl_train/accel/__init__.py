"""Compiling and CUDA graphs. The only package that touches torch's private API."""
