"""Unsupervised feature selection with adaptive structure learning."""
