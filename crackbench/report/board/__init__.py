"""The leaderboard as text, files and a page."""
