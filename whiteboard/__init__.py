"""The application, and the engine it runs on."""
