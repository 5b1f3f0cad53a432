"""The scores of one set as a table and as a report."""
