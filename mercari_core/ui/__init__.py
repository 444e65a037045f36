"""Caches, state and shared widgets: the only package that imports Streamlit."""

from mercari_core.memory.allocators import use_frugal_allocators

use_frugal_allocators()
