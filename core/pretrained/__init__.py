"""The image-text-to-text models of transformers, as captioners."""
