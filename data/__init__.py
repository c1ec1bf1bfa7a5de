"""The bundled example studies, shipped as package data."""
