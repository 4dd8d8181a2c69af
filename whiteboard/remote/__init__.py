"""Model calls made on another machine: the protocol, this side of it, and the runner."""
