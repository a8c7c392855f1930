"""Words, vocabularies, and the triples that captions state."""
