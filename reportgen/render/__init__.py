"""Results become HTML, PDF and CSV. Nothing here sees the data or imports scikit-learn."""
