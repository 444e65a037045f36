"""Caches, state and shared widgets: the only package that imports Streamlit."""

from mercari_core.runtime.allocators import keep_little

keep_little()
