"""Times and frames as the user reads and types them."""

import re

from tracklens.errors import InputError
from tracklens.video import Video


def clock_text(seconds: float) -> str:
    """Such as "0:07.13" or "1:02:07.13"."""
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    hours = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else str(minutes)
    return f"{hours}:{hundredths / 100:05.2f}"


def parse_position(text: str, video: Video | None) -> int:
    """The frame meant by "214", or by a time such as "7.1s", "0:07.13" or "1:02:07"."""
    text = text.strip().lower()
    if re.fullmatch(r"\d{1,12}", text):
        return int(text)
    time = re.fullmatch(r"(?:(?:(\d{1,6}):)?(\d{1,6}):)?(\d{1,9}(?:[.,]\d+)?) *s?", text)
    if not time or video is None:
        raise InputError(
            f"{text!r} is neither a frame, such as 214, nor a time in the video, such as 0:07.13 or 7s."
        )
    hours, minutes, seconds = (float((part or "0").replace(",", ".")) for part in time.groups())
    # A time that was shown to the hundredth may lie that much before its frame.
    return video.index_at(hours * 3600 + minutes * 60 + seconds + 0.0045)
