"""Read and write a video, frame by frame. A ROS bag's camera reads as one too."""

import math
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import imageio_ffmpeg
import numpy as np

from configs.schema import InputError
from representations.datasets.bags import BagTopic, bags_in, is_bag
from representations.datasets.files import files_in

VIDEOS = frozenset(".asf .avi .flv .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .ts .webm .wmv".split())  # noqa: SIM905


class Video(NamedTuple):
    path: Path
    size: tuple[int, int]  # height, width
    fps: float

    @classmethod
    def open(cls, path: Path) -> "Video":
        try:
            with closing(imageio_ffmpeg.read_frames(str(path.resolve()))) as reader:
                header = next(reader)
        except (OSError, RuntimeError):
            raise InputError(f"cannot read the video {path}") from None
        width, height = header["size"]
        return cls(path, (height, width), header["fps"])

    @property
    def name(self) -> str:
        return self.path.stem

    def timed(self) -> Iterator[tuple[float, np.ndarray]]:
        """Each frame, with its seconds from the first."""
        return ((number / self.fps, image) for number, image in enumerate(self.images()))

    def images(self) -> Iterator[np.ndarray]:
        """Each stored frame once. imageio's reader would repeat and drop frames, and end quietly on a damaged one."""
        command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-nostdin", "-xerror"]
        command += ["-i", str(self.path.resolve()), "-an", "-fps_mode", "passthrough"]
        command += ["-pix_fmt", "rgb24", "-f", "rawvideo", "-"]
        length, count = 3 * math.prod(self.size), 0
        with tempfile.TemporaryFile() as log, subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) as ffmpeg:
            assert ffmpeg.stdout
            while len(pixels := ffmpeg.stdout.read(length)) == length:
                count += 1
                yield np.frombuffer(pixels, np.uint8).reshape(*self.size, 3)
            failed = ffmpeg.wait()
            log.seek(0)
            # The reader of MKV and WebM only logs a cut or a hole, and ffmpeg then reports success.
            if failed or not count or b"matroska,webm @" in log.read() or _is_short_avi(self.path):
                raise InputError(f"the video {self.path} is cut off or damaged after frame {count}")


def recordings_in(folder: Path) -> list[Path]:
    """Its videos and ROS bags. The files of one ROS 2 bag come as one path."""
    return files_in(folder, VIDEOS) + bags_in(folder)


def open_recording(path: Path) -> Sequence[Video | BagTopic]:
    """A video, or each camera of a ROS bag."""
    return BagTopic.all_in(path) if is_bag(path) else [Video.open(path)]


def _is_short_avi(path: Path) -> bool:
    """ffmpeg misses a cut between two frames. The header gives the length, or all ones if it was a stream."""
    with path.open("rb") as file:
        return file.read(4) == b"RIFF" and path.stat().st_size < int.from_bytes(file.read(4), "little") < 2**32 - 1


@contextmanager
def writing_video(path: Path, size: tuple[int, int], fps: float) -> Iterator[Callable[[bytes], object]]:
    """H.264 from RGB frames of `size` (width, height). imageio's writer would not notice that ffmpeg had failed."""
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-xerror", "-y", "-f", "rawvideo", "-pix_fmt", "rgb24"]
    command += ["-s", f"{size[0]}x{size[1]}", "-r", f"{fps:g}", "-i", "-"]
    command += ["-vcodec", "libx264", "-preset", "veryfast", "-crf", "25", "-pix_fmt", "yuv420p", str(path.absolute())]
    ffmpeg = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True)
    assert ffmpeg.stdin
    broken = False
    try:
        yield ffmpeg.stdin.write
    except BrokenPipeError:
        broken = True  # ffmpeg has stopped, and its log says why
    finally:
        log = ffmpeg.communicate()[1].decode(errors="replace").strip()
    if broken or ffmpeg.returncode or log:
        raise InputError(f"cannot write {path}: {log.splitlines()[-1] if log else 'ffmpeg was stopped'}")
