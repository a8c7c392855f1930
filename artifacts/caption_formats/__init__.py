"""Other people's files of captions."""
