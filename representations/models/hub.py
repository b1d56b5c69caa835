"""Other people's pretrained models, and the optional libraries that load them. Nothing here imports torch."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from configs.schema import InputError, one_line


def require(*libraries: str) -> None:
    """Call before importing any library of the `detdiff` extra."""
    if missing := [name for name in libraries if find_spec(name) is None]:
        raise InputError(f"this needs {' and '.join(missing)}; in auvnav's folder, run pip install '.[detdiff]'")


def fetch(source: str, option: str, files: Sequence[str]) -> Path:
    """The folder that holds a model's `files`: `source` itself, or else the cached copy of that name on the hub.

    Args:
        option: The setting that named it, for the message.
    """
    advice = f"put {', '.join(files)} in a folder and give {option}=FOLDER"
    folder = Path(source)
    if not folder.is_dir():
        if folder.is_absolute() or source.startswith(".") or len(folder.parts) != 2:
            raise InputError(f"{option}={source} is neither a folder nor a name such as OWNER/MODEL on the hub")
        require("huggingface_hub")
        folder = _download(source, files, f"cannot download {source} from the Hugging Face hub", advice)
    if missing := [name for name in files if not (folder / name).is_file()]:
        raise InputError(f"{source} has no {missing[0]}; {advice}")
    return folder


def _download(name: str, files: Sequence[str], failure: str, advice: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    def path_of(file: str) -> str:
        """A file that is already here is used as it is: no request, and no change of results."""
        cached = try_to_load_from_cache(name, file)
        return cached if isinstance(cached, str) else hf_hub_download(name, file)

    try:
        paths = list(map(path_of, files))
    except Exception as error:  # no network, no such model, no licence accepted: all have the same cure
        raise InputError(f"{failure} ({type(error).__name__}); {advice}") from None
    return Path(paths[0]).parent


@contextmanager
def opened(source: str, option: str, files: Sequence[str]) -> Iterator[Path]:
    """`fetch`, for a block that loads the model. What fails in it is put down to the files."""
    folder = fetch(source, option, files)
    try:
        yield folder
    except Exception as error:  # each library has its own errors for a damaged or foreign file
        raise InputError(f"{option}={source} cannot be loaded: {one_line(error)[:200]}") from None
