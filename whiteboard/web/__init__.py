"""Pages, the JSON API, the event stream and callbacks."""
