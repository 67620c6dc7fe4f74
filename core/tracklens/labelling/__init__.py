"""Jobs that join video, tracker and project: follow, fill, review and batch."""
