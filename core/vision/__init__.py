"""Images, detectors, encoders and generated scenes."""
