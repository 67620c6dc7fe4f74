"""What trackers saw on each frame of a run, kept on disk so that any frame can be looked at again."""

from tracklens.recordings.cache import Recorded, RecordingCache

__all__ = ["Recorded", "RecordingCache"]
