"""The coded answers that the templates word. Each follows from the results' own figures."""
