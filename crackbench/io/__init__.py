"""Files to arrays and shapes, and writing a file whole or not at all."""
