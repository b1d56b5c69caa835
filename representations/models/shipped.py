"""Find a model file from what the user typed, without importing torch."""

from pathlib import Path

from configs.schema import InputError

FOLDER = Path(__file__).parents[1] / "weights"


def shipped() -> dict[str, Path]:
    """The models that come with auvnav, by name."""
    return {path.stem: path for path in sorted(FOLDER.glob("*.pt"))}


def locate(name: str | Path) -> Path:
    if path := shipped().get(str(name)):
        return path
    path = Path(name, "model.pt") if Path(name).is_dir() else Path(name)
    if not path.is_file():
        raise InputError(f"no model file at {path}; the shipped models are {', '.join(shipped())}")
    return path
