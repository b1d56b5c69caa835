"""Compare training runs: a table and plots, with runs that differ only in their seed taken together.

python -m agents.compare runs='runs/study/*'
python -m agents.compare runs=[runs/a,runs/b]
"""

from pathlib import Path

from configs import command
from configs.compose import RootConfig
from configs.schema import Settings

COMPARE = RootConfig("compare", ("commands",))


class CompareSettings(Settings):
    runs: str
    out: Path | None


def main(root_config: RootConfig, overrides: list[str]) -> Path:
    settings = CompareSettings.checked(root_config.compose(overrides))

    from agents.reports.comparison import compare

    folder = compare(settings.runs, settings.out, settings)
    print(f"saved in {folder}")
    return folder


if __name__ == "__main__":
    command.run(main, COMPARE, __doc__)
