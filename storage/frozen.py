"""The base of every record that crosses a boundary."""

from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    # Validators are built on first use, so a command pays only for the records it touches.
    model_config = ConfigDict(frozen=True, defer_build=True)
