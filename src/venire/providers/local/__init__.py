"""What image models and chat models share when venire itself runs their weights."""
