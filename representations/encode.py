"""Write the boxes and latents of your own footage, and a video that shows the boxes.

python -m representations.encode model=pretrained-rdir source=VIDEO_OR_FOLDER
python -m representations.encode model=pretrained-field source=dive.mp4 labels=true   # a YOLO folder to correct
"""

from pathlib import Path

from configs.command import run
from configs.compose import RootConfig
from representations.inference.settings import EncodeSettings

ROOT_CONFIG = RootConfig("encode", ("representations/evaluate",))


def main(root_config: RootConfig, overrides: list[str]) -> Path:
    settings = EncodeSettings.checked(root_config.compose(overrides))

    from representations.inference.footage import encode

    return encode(settings)


if __name__ == "__main__":
    run(main, ROOT_CONFIG, __doc__)
