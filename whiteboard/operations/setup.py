"""Saving a model setting, once it is known to work."""

import os
from collections.abc import Mapping
from pathlib import Path

import tomlkit

from agents.models.ask import Models
from storage.files import MB, read_text, unwritable
from whiteboard.app import App
from whiteboard.settings import CONFIG


def set_model(app: App, model: str, options: Mapping[str, str], *, probe: bool) -> Path:
    """Make `model` the default, with `options` such as its key. The rest of the config is kept as written."""
    settings = app.settings
    models = Models(
        {model: {**settings.model_options.get(model, {}), **options}},
        settings.call_seconds,
        runners=app.remote,
    )
    models.check(model)
    if probe:
        models.probe(model)

    path = app.home / CONFIG
    config = tomlkit.parse(read_text(path, MB) if path.exists() else "")
    config["model"] = model
    if options:
        every = config.setdefault("model_options", tomlkit.table(is_super_table=True))
        every.setdefault(model, tomlkit.table()).update(options)
    partial = path.with_suffix(".part")
    try:
        partial.unlink(missing_ok=True)
        # It may hold a key, so it is never readable by others, not even while it is written.
        with open(
            partial, "x", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)
        ) as file:
            tomlkit.dump(config, file)
        partial.replace(path)
    except OSError as error:
        raise unwritable(path, error) from None
    return path
