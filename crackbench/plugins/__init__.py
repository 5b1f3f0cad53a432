"""The hooks, and what is registered through them."""
