"""Build multimodal benchmarks for model judges."""
