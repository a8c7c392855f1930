"""The inputs and the output file of `capt caption`. Nothing here imports torch."""
