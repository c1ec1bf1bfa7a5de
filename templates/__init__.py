"""Templates, stylesheet and fonts, shipped as package data."""
