"""Splits, metrics, group moments and the hierarchical model."""
