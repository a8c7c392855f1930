"""The Transformer of Vaswani et al. (2017), reading regions and writing captions."""
