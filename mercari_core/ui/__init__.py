"""Caches, state and shared widgets: the only package that imports Streamlit."""

from mercari_core.memory.allocators import keep_little

keep_little()
