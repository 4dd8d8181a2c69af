"""The command line. Each command parses, calls an operation and prints."""
