"""The tracklens window."""
