"""Frame-exact reading of video files and image folders."""

from tracklens.video.base import Video, VideoError
from tracklens.video.folder import IMAGE_SUFFIXES
from tracklens.video.opening import VIDEO_SUFFIXES, neighbour, open_video

__all__ = ["IMAGE_SUFFIXES", "VIDEO_SUFFIXES", "Video", "VideoError", "neighbour", "open_video"]
