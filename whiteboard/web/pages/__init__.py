"""The pages. They read through operations, and their script changes things through the JSON API."""
