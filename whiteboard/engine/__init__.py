"""Runs cards so that no finished work is lost. Knows nothing of finance or models."""
