"""Encoding frames as H.264. imageio-ffmpeg's own writer takes no notice when ffmpeg fails, as on a full disk."""

import subprocess
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from imageio_ffmpeg import get_ffmpeg_exe
from PIL import Image

from configs.output import atomic


def write_mp4(path: Path, frames: Iterable[Image.Image], size: tuple[int, int], rate: float) -> None:
    """`size` is the width and height of the RGB frames, both even."""
    source = f"-f rawvideo -pix_fmt rgb24 -s {size[0]}x{size[1]} -r {rate} -i -"
    options = f"-y -v error {source} -c:v libx264 -pix_fmt yuv420p -crf 15 -f mp4".split()
    with atomic(path) as file, tempfile.TemporaryFile() as log:
        command = [get_ffmpeg_exe(), *options, Path(file.name).resolve()]
        with suppress(BrokenPipeError), subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log) as ffmpeg:
            assert ffmpeg.stdin
            ffmpeg.stdin.writelines(frame.tobytes() for frame in frames)
        if ffmpeg.wait():
            log.seek(0)
            reason = log.readline().decode(errors="replace").strip().rpartition("] ")[2]
            raise OSError(f"ffmpeg could not write {path}: {reason or f'status {ffmpeg.returncode}'}")
