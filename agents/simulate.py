"""The twin as an ArduSub vehicle, in real time: MAVLink, and its camera as RTP H.264.

python -m agents.simulate                                    # for agents.fly, or code of your own
python -m agents.simulate faults.video_frozen=5              # seconds after arming
python -m agents.simulate model=pretrained-pass episodes=10  # start agents.fly, and score it
"""

from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from agents.evaluate import InTrainedScene
from agents.export import CONTROLLER
from agents.settings import FOLDERS
from agents.simulation.settings import SimulateSettings
from configs import command
from configs.compose import RootConfig, key_of, value_of
from configs.output import atomic, claimed


class InTrainedSceneIfKnown(InTrainedScene):
    def with_choices(self, overrides: Sequence[str], *, complete: bool) -> dict[str, Any]:
        model = {key_of(each): each for each in overrides}.get("model")
        if model and value_of(model) and not _is_exported(value_of(model)):
            return super().with_choices(overrides, complete=complete)
        return RootConfig(self.name, self.folders).with_choices(overrides, complete=complete)


def _is_exported(model: str) -> bool:
    return model.lower().endswith(".onnx")


SIMULATE = InTrainedSceneIfKnown("simulate", FOLDERS)


def main(root_config: RootConfig, overrides: list[str]) -> dict[str, Any]:
    settings = SimulateSettings.checked(root_config.compose(overrides))
    if not settings.model:
        _serve(settings)

    from agents.evaluation.episodes import headline
    from agents.reports.evaluation import PRODUCTS
    from agents.simulation.scoring import FLIGHTS, free_addresses, score

    graph = _graph(settings.model, root_config)
    # The runner arms whatever it hears, and a real vehicle may be sending to the usual port.
    free = {key: address for key, address in free_addresses().items() if key not in map(key_of, overrides)}
    with claimed(settings.out, "simulation", settings, (*PRODUCTS, FLIGHTS)) as folder:
        controller = folder / FLIGHTS / CONTROLLER
        controller.parent.mkdir()
        with atomic(controller) as file:
            file.write(graph)
        metrics = score(settings.model_copy(update=free), controller, folder)
    print(headline(metrics), f"saved in {folder}", sep="\n")
    return metrics


def _graph(model: str, root_config: RootConfig) -> bytes:
    if _is_exported(model):
        return Path(model).read_bytes()
    from agents import model_file
    from agents.policy.onnx_graph import graph_of

    return graph_of(model_file.load(model, root_config))


def _serve(settings: SimulateSettings) -> NoReturn:
    """One episode after another, until Ctrl-C."""
    from agents.simulation.scoring import seed_of
    from agents.simulation.vehicle import SimulatedVehicle

    vehicle, (height, width), number = SimulatedVehicle(settings), settings.picture_size, 0
    view = f"{width} × {height} px over {settings.camera.field_of_view:g}°"
    print(f"MAVLink on {settings.mavlink}, and {view} to {settings.video}")
    while True:
        print(f"episode {number} waits to be armed", flush=True)
        (last,) = deque(vehicle.episode(seed_of(settings, number)), maxlen=1)
        print(f"episode {number}: {last.outcome.replace('running', 'disarmed')} after {last.seconds:.1f} s")
        number += 1


if __name__ == "__main__":
    command.run(main, SIMULATE, __doc__)
