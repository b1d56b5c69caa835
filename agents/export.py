"""Export perception and policy as one ONNX graph, from raw frames and sensors to actions.

python -m agents.export model=runs/NAME
"""

from pathlib import Path

from configs import command
from configs.compose import RootConfig
from configs.output import atomic, claimed
from configs.schema import Settings

EXPORT = RootConfig("export", ("commands",))
CONTROLLER = "controller.onnx"


class ExportSettings(Settings):
    model: str
    out: Path | None


def main(root_config: RootConfig, overrides: list[str]) -> Path:
    settings = ExportSettings.checked(root_config.compose(overrides))

    from agents import model_file
    from agents.policy.onnx_graph import graph_of

    graph = graph_of(model_file.load(settings.model, root_config))
    with claimed(settings.out, "export", settings, (CONTROLLER,)) as folder, atomic(folder / CONTROLLER) as file:
        file.write(graph)
    print(f"saved {folder / CONTROLLER}")
    return folder / CONTROLLER


if __name__ == "__main__":
    command.run(main, EXPORT, __doc__)
