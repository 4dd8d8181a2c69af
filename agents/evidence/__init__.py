"""Reads figures and quotations from text and checks them by code."""
