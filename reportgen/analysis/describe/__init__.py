"""What the table says, before any model is judged."""
