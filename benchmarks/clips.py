"""Generated footage of any size, length and number of objects. No tracker was trained or tuned on it.

Patches of one of scikit-image's photos circle and swell over another, which pans, under film grain.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from tracklens import Source, write_annotations
from tracklens.files import cache_folder, replacing
from tracklens.geometry import Box, Frame, crop
from tracklens.project import Annotations, Footage, make_rows

FPS = 30
GOP = 250
"""The scene repeats after so many frames, so a long clip repeats the packets of one group of pictures."""
KEY_EVERY = 30


class Clip(NamedTuple):
    width: int = 320
    height: int = 240
    frames: int = 100
    """Up to `GOP`, or a multiple of it."""
    objects: int = 1

    @property
    def video(self) -> Path:
        """H.264 with B-frames, made on first use and kept in the cache folder."""
        path = cache_folder("benchmarks") / f"{self.width}x{self.height}x{self.frames}-{self.objects}.mp4"
        if not path.exists():
            self._encode(path)
        return path

    @property
    def key_frames(self) -> list[int]:
        return [*range(0, self.frames - 1, KEY_EVERY), self.frames - 1]

    def box(self, frame: int = 0) -> Box:
        """The first object's."""
        return Box(*self.boxes([frame])[0, 0].tolist())

    def boxes(self, frames: list[int] | range) -> NDArray[np.float64]:
        """Objects x frames x 4. Each object stays in its own cell of a grid."""
        columns = min(self.objects, math.ceil(math.sqrt(2 * self.objects)))
        cell = np.divide((self.width, self.height), (columns, math.ceil(self.objects / columns)))
        number = np.arange(self.objects)[:, None]
        turn = 4 * np.pi * np.array(frames) / GOP + number
        side = min(0.55 * cell.min(), self.height / 5) * (1 + 0.1 * np.sin(turn / 2))
        x = (number % columns + 0.5 + 0.18 * np.cos(turn)) * cell[0]
        y = (number // columns + 0.5 + 0.18 * np.sin(turn)) * cell[1]
        return np.stack([x - side / 2, y - side / 2, side, side], -1)

    def labels(self, frames: list[int] | range | None = None) -> Annotations:
        """Drawn boxes on `frames`. Without them, every frame has a box, as it has after a fill."""
        chosen = range(self.frames) if frames is None else frames
        at = np.tile(chosen, self.objects)
        sources = np.where(np.isin(at, frames or self.key_frames), Source.DRAWN, Source.TRACKED)
        rows = make_rows(at, self.boxes(chosen).reshape(-1, 4), sources, confidence=np.cos(at / 200) ** 2)
        footage = Footage(frames=self.frames, width=self.width, height=self.height, fps=FPS)
        return Annotations.build(np.repeat(np.arange(self.objects) + 1, len(chosen)), rows, footage=footage)

    def write_labels(self, path: Path, frames: list[int] | None = None) -> Path:
        write_annotations(self.labels(frames), path)
        return path

    def pictures(self) -> Iterator[Frame]:
        """Those of the first group."""
        from skimage import data

        size, random = (self.width, self.height), np.random.default_rng(0)
        scene, photo = data.coffee(), data.astronaut()
        corners = [(160, 50), *random.integers(0, 380, (self.objects - 1, 2))]
        patches = [photo[y : y + 130, x : x + 130] for x, y in corners]
        grain = random.integers(0, 8, (self.height + 64, self.width, 3), np.uint8)
        for number in range(min(self.frames, GOP)):
            pan = 30 + 30 * np.sin(2 * np.pi * number / GOP)
            frame = crop(scene, Box(pan, 0, 530, 530 * self.height / self.width), *size)
            for patch, box in zip(patches, self.boxes([number])[:, 0], strict=True):
                x, y, side, _ = map(round, box)
                frame[y : y + side, x : x + side] = cv2.resize(patch, (side, side))
            frame[:] = cv2.add(frame, grain[random.integers(64) :][: self.height])
            yield frame

    def _encode(self, path: Path) -> None:
        options = {"preset": "superfast", "crf": "23", "g": str(GOP), "sc_threshold": "0"}
        with replacing(path) as draft, av.open(draft, "w") as output:
            stream = output.add_stream("libx264", FPS, options, width=self.width, height=self.height)
            pictures = (av.VideoFrame.from_ndarray(frame, "rgb24") for frame in self.pictures())
            packets = [packet for picture in pictures for packet in stream.encode(picture)]
            coded = [(bytes(p), p.pts or 0, p.dts or 0, p.is_keyframe) for p in packets + stream.encode(None)]
            for start in range(0, self.frames, GOP):
                for data, pts, dts, is_key in coded:
                    packet: av.Packet[av.stream.Stream] = av.Packet(data)
                    packet.stream, packet.time_base, packet.is_keyframe = stream, Fraction(1, FPS), is_key
                    packet.pts, packet.dts, packet.duration = start + pts, start + dts, 1
                    output.mux(packet)
