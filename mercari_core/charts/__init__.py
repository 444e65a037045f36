"""Tidy tables to figures."""
