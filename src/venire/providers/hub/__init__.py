"""The Hugging Face Hub: dataset downloads, and its errors."""
