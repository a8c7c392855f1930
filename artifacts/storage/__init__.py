"""How files are read, written, locked, hashed and guarded, whatever they hold."""
