"""Adversarial protocols."""
