"""The world as commands and envs choose it. The values are in `configs/world/`."""

from functools import cache

from configs.compose import RootConfig
from sim.props import Prop
from sim.world import World


class WorldSettings(World):
    """Extend this in a command's settings, and put `world` in its defaults list, to get its groups."""

    gate: Prop  # a prop like those under `props`, with an option of its own

    @property
    def described(self) -> dict[str, Prop]:
        return {"gate": self.gate, **self.props}


@cache
def default_world(*overrides: str) -> WorldSettings:
    """The default world, after Hydra overrides such as `"water.fog_density=[0.1,0.1]"`."""
    return WorldSettings.checked(RootConfig("world", ("world",)).compose(overrides))
