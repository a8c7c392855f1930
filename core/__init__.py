"""Models, metrics and algorithms, on tensors and plain values."""
