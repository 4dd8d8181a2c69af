"""Text that is safe to print. Every command imports this, so it imports nothing slow."""

import re

# Control characters in untrusted text could otherwise drive the terminal.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    return _CONTROLS.sub("", text)
