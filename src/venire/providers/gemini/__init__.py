"""Google's Gemini models, through google-genai: `images` and `chat` share one client."""
