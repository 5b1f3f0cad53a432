"""Scores of sets, and the leaderboard."""
