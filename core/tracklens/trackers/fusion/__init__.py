"""The default tracker: a Siamese network on every frame, parts for occlusion, and SAM 2 when in doubt."""
