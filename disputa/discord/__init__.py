"""The chat in a Discord channel."""
