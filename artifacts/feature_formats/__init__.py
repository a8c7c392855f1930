"""Other people's files of image features."""
