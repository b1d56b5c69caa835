"""Compose one root YAML file and `key=value` overrides into plain values."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, cast

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException
from omegaconf import OmegaConf, open_dict
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from configs.conditions import with_conditions
from configs.option_files import SUFFIXES, files_of
from configs.schema import InputError

ROOT = Path(__file__).parent

# Values of these keys are paths or patterns. Hydra's grammar would trip over their accents, commas and brackets.
TEXT_KEYS = frozenset({"build", "data", "init", "model", "out", "ray_address", "resume", "runs", "source", "weights"})
# The same, but only at the top level: a user's own encoder may have arguments of these names.
TOP_TEXT_KEYS = frozenset(
    {"autoencoder", "calibration", "inception", "mavlink", "oracle", "report", "resnet", "t5", "topic", "video"}
)
# A file may leave out the optional settings of these, so their schemas, and not Hydra, refuse an unknown key.
DESCRIPTIONS = frozenset({"camera", "gate", "parameters", "props", "reward", "scene", "task", "vehicle", "water"})


@dataclass(frozen=True)
class RootConfig:
    """A root config and the folders, under `configs/` unless absolute, whose groups it may use.

    Commands see different folders because a name such as `model` is a group in one and a path in another. The
    first folder is named for the command's package.
    """

    name: str
    folders: tuple[str, ...]

    def groups(self) -> dict[str, list[str]]:
        """Each group's options."""
        found: dict[str, set[str]] = {}
        for folder in self.folders:
            for option in (ROOT / folder).glob("*/[!_.]*"):
                if option.suffix in SUFFIXES:
                    found.setdefault(option.parent.name, set()).add(option.stem)
        return {group: sorted(options) for group, options in sorted(found.items())}

    def compose(self, overrides: Sequence[str] = (), *, complete: bool = True) -> dict[str, Any]:
        values = self.with_choices(overrides, complete=complete)
        del values["chosen"]
        return values

    def with_choices(self, overrides: Sequence[str], *, complete: bool) -> dict[str, Any]:
        """The values, and under `chosen` the option of each group that went into them.

        Unless they must be `complete`, a required value that was not given is `???`.
        """
        groups = self.groups()
        self._check_groups(overrides, groups)
        changes = [_protected(each, groups) for each in overrides]
        search = ",".join(_quoted(f"options://{ROOT / folder}") for folder in self.folders)
        # Hydra would read a primary file, and the groups beside it, in its own way. So this one only points to ours.
        ConfigStore.instance().store(primary := f"auvnav_{self.name}", {"defaults": [self.name]})
        compose = partial(hydra.compose, primary, [f"hydra.searchpath=[{search}]", *changes], return_hydra_config=True)
        # Hydra keeps one global instance, which a program that embeds us may be using.
        outer, GlobalHydra.instance().hydra = GlobalHydra.instance().hydra, None
        try:
            with hydra.initialize(version_base="1.3"):
                config = with_conditions(compose, command=f"{Path(self.folders[0]).parts[0]}.{self.name}")
            with open_dict(config):  # a config may name the option that was chosen, as ${chosen.vision}
                config.chosen = config.pop("hydra").runtime.choices
            self._refuse_hidden(config.chosen.items())
            return cast(dict[str, Any], OmegaConf.to_container(config, resolve=True, throw_on_missing=complete))
        except MissingMandatoryValue as error:
            raise InputError(f"{error.full_key}= is required") from None
        except (HydraException, OmegaConfBaseException, ValueError) as error:
            raise InputError(self._explain(error)) from None
        finally:
            GlobalHydra.instance().hydra = outer

    def _check_groups(self, overrides: Sequence[str], groups: Mapping[str, list[str]]) -> None:
        for group, options in groups.items():
            self._refuse_hidden((group, option) for option in options if f"{group}={option}" in overrides)
            if f"{group}=null" in overrides:
                raise InputError(f"unknown option {group}=null; choose from {', '.join(options)}")

    def _refuse_hidden(self, choices: Iterable[tuple[Any, Any]]) -> None:
        for group, option in choices:
            name = f"{group.partition('@')[0]}/{option}"
            if hidden := [path for folder in self.folders for path in files_of(ROOT / folder, name)][1:]:
                raise InputError(f"{hidden[0]} has the name of another option, which would hide it; rename it")

    def _explain(self, error: Exception) -> str:
        if isinstance(error, MissingConfigException):
            group, _, option = (error.missing_cfg_file or "").partition("/")
            if options := self.groups().get(group):
                return f"unknown option {group}={option}; choose from {', '.join(options)}"
        if raised := re.match(r"InputError raised while resolving interpolation: (.*)", str(error)):
            return raised[1]
        if unknown := re.match(r"Could not override '([^']*)'", str(error)):
            return f"unknown option '{unknown[1]}'; --help lists the options"
        return " ".join(str(error).partition("See https://")[0].split())


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def value_of(override: str) -> Any:
    """As Hydra reads it, but with no interpolation."""
    protected, text = _protected(override, ()), override.partition("=")[2]
    if override.startswith("~") or text == "null":
        return None
    if is_text(override):
        return os.path.expanduser(text)  # noqa: PTH111
    try:
        parsed = OverridesParser.create().parse_override(protected)
    except HydraException:
        raise InputError(f"cannot read the value of '{override}'") from None
    if parsed.is_sweep_override():
        raise InputError(f"'{override}' has several values; a list goes in brackets, and a sweep needs -m")
    return parsed.value()


def leaves(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested settings by their dotted names."""
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def is_text(override: str) -> bool:
    return key_of(override).rpartition(".")[2] in TEXT_KEYS or key_of(override) in TOP_TEXT_KEYS


def names_options(override: str, groups: Collection[str]) -> bool:
    """Whether its value is file names as they stand. Hydra's grammar would make 2024 a number, and refuse an accent."""
    return key_of(override) in groups and bool(re.fullmatch(r"[^=]+=[^\[{('\"$]+", override))


def _protected(override: str, groups: Collection[str]) -> str:
    key, equals, value = override.partition("=")
    if not equals and not key.startswith("~"):
        raise InputError(f"'{override}' is not of the form key=value")
    if key_of(override).startswith(("hydra.", "hydra/")):
        raise InputError(f"Hydra's own setting {key} has no effect here; out= chooses the folder")
    if key_of(override) in ("vision._target_", "vision.name"):
        raise InputError(f"{key} belongs to the option: choose another with vision=")
    if key.partition(".")[0] in DESCRIPTIONS and "." in key:
        return f"++{override}"
    if not (is_text(override) or (names_options(override, groups) and "," not in value)) or value == "null":
        return override
    if not value:
        raise InputError(f"{key}= is empty")
    return f"{key}={_quoted(os.path.expanduser(value))}"  # noqa: PTH111  # Path's raises on an unknown user


def _quoted(text: str) -> str:
    return QuotedString(text.replace("${", r"\${"), Quote.single).with_quotes()
