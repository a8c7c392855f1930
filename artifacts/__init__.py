"""File formats, ours and other people's: a schema, a reader and a writer for each."""
