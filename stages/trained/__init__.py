"""Using checkpoints: loading them, checking that they fit, and captioning with them."""
