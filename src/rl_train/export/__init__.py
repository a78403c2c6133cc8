"""A policy as an ONNX file that runs without this package."""
