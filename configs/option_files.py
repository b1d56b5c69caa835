"""How Hydra reads an option's file. Its own reader passes over `.yml`, and over `@package` after `---` or a BOM."""

import io
import pickle
from functools import lru_cache
from pathlib import Path

import yaml
from hydra.core.object_type import ObjectType
from hydra.core.plugins import Plugins
from hydra.plugins.config_source import ConfigResult, ConfigSource
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from configs.conditions import apply_conditions
from configs.schema import InputError, one_line

SUFFIXES = (".yaml", ".yml")


def files_of(folder: Path, option: str) -> list[Path]:
    """The files in `folder` that `GROUP/NAME` may mean. The name may come with its suffix."""
    names = [option] if option.endswith(SUFFIXES) else [option + suffix for suffix in SUFFIXES]
    return [folder / name for name in names if (folder / name).is_file()]


class OptionFiles(ConfigSource):
    """The search path's entries of the form `options://FOLDER`."""

    @staticmethod
    def scheme() -> str:
        return "options"

    def load_config(self, config_path: str) -> ConfigResult:
        path = files_of(Path(self.path), config_path)[0]
        try:
            text = path.read_text("utf-8-sig")
            config = pickle.loads(_parsed(text))
            header = self._get_header_dict(text.lstrip().removeprefix("---"))
        except UnicodeError:
            raise InputError(f"{path} is not saved as UTF-8") from None
        except yaml.MarkedYAMLError as error:
            problem = "YAML takes spaces, not tabs" if r"'\t'" in str(error.problem) else error.problem
            raise InputError(f"{path}, line {error.problem_mark.line + 1}: {problem}") from None
        except (yaml.YAMLError, OmegaConfBaseException, ValueError, OSError) as error:
            raise InputError(f"{path}: {one_line(error)}") from None
        if not isinstance(config, DictConfig):
            raise InputError(f"{path} holds a list, where lines of the form name: value are expected")
        if "defaults" in config:
            config.defaults = _named(OmegaConf.to_container(config)["defaults"])  # type: ignore[call-overload,index]
        apply_conditions(config, path)
        return ConfigResult(self.provider, self.full_path(), config, header)

    def available(self) -> bool:
        return self.is_group("")

    def is_group(self, config_path: str) -> bool:
        return Path(self.path, config_path).is_dir()

    def is_config(self, config_path: str) -> bool:
        return bool(files_of(Path(self.path), config_path))

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        return []  # Hydra asks only for its messages, and `RootConfig` words those itself


@lru_cache(256)
def _parsed(text: str) -> bytes:
    """A command composes several times, and Hydra changes what it is given. Unpickling is the quickest way to copy."""
    return pickle.dumps(OmegaConf.load(io.StringIO(text)))


def _named(defaults: object) -> object:
    """An option such as 2024 is a name, though YAML reads a number."""
    if isinstance(defaults, dict):
        return {group: _named(option) for group, option in defaults.items()}
    if isinstance(defaults, list):
        return list(map(_named, defaults))
    return str(defaults) if isinstance(defaults, int | float) else defaults


Plugins.instance().register(OptionFiles)
