"""The writer of each kind of record that a card may commit with its result."""

from whiteboard.engine.change import Writer

WRITERS: dict[str, Writer] = {}
