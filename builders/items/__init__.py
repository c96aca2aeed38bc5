"""The items that people rate: from folders, the Hub, scenes or generated pairs."""
