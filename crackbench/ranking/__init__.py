"""Boards, seeds and significance."""
