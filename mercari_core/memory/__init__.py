"""Holding little memory, and sharing a hosted server's among its visitors."""
