"""Text that is safe to print. Every command imports this, so it imports nothing."""

# Control characters in untrusted text could otherwise drive the terminal.
_CONTROLS = dict.fromkeys([*range(9), *range(11, 32), *range(127, 160)])


def printable(text: str) -> str:
    return text.translate(_CONTROLS)
