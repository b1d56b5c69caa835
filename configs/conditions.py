"""An option's `when:` sections, for settings that suit only one command or some other choice.

    when:
      command=representations.train model.stages=rdir: {rdir: {steps: 200}}

A section is merged at the end of its own file if all of its terms hold, so later files and the command line still win.
A term asks about a setting's value, or a member of its list, and never about a file's name: a copy of a file behaves as
the file does.
"""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from pathlib import Path

from omegaconf import DictConfig, ListConfig, OmegaConf

from configs.schema import InputError

_judge: ContextVar[Callable[[str], bool]] = ContextVar("judge")  # Hydra passes nothing of ours to its reader of files


def with_conditions(compose: Callable[[], DictConfig], command: str) -> DictConfig:
    """Compose twice if need be, since the settings that conditions ask about are known only after the first time."""
    verdicts: dict[str, bool] = {}
    _judge.set(lambda condition: verdicts.setdefault(condition, _holds(condition, command, DictConfig({}))))
    first = compose()
    _judge.set(judge := lambda condition: _holds(condition, command, first))
    return first if all(judge(condition) == held for condition, held in verdicts.items()) else compose()


def apply_conditions(config: DictConfig, path: Path) -> None:
    sections = config.pop("when", None) or {}
    if not isinstance(sections, Mapping):
        raise InputError(f"{path}: when takes conditions such as command=agents.train, each with its settings under it")
    for condition, section in sections.items():
        terms = str(condition).split()
        if not (all("=" in term for term in terms) and isinstance(section, Mapping)):
            raise InputError(f"{path}: when.{condition} must be of the form key=value, with settings under it")
        for name in (term.removeprefix("command=") for term in terms if term.startswith("command=")):
            if not Path(__file__).parents[1].joinpath(f"{name.replace('.', '/')}.py").is_file():
                raise InputError(f"{path}: when asks for command={name}; write it as after python -m, as agents.train")
        if _judge.get()(condition):
            config.merge_with(section)


def _holds(condition: str, command: str, settings: DictConfig) -> bool:
    def has(key: str, wanted: str) -> bool:
        value = command if key == "command" else OmegaConf.select(settings, key, throw_on_resolution_failure=False)
        return wanted.lower() in (str(each).lower() for each in (value if isinstance(value, ListConfig) else [value]))

    return all(has(*term.split("=", 1)) for term in condition.split())
