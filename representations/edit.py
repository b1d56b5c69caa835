"""Reconstruct a picture from its objects, and remove or move some of them.

  python -m representations.edit model=RUN source=IMAGE
  python -m representations.edit model=RUN source=IMAGE remove=2 'move=[0,0.8,0.25]'

With no edit, it lists the objects and their numbers.
"""

from pathlib import Path

from configs.command import run
from configs.compose import RootConfig
from representations.inference.settings import EditSettings

ROOT_CONFIG = RootConfig("edit", ("representations/evaluate",))


def main(root_config: RootConfig, overrides: list[str]) -> Path:
    settings = EditSettings.checked(root_config.compose(overrides))

    from representations.inference.image import edit

    return edit(settings)


if __name__ == "__main__":
    run(main, ROOT_CONFIG, __doc__)
