import psutil
import pytest

from configs.schema import InputError
from envs.workers.cluster import guarded_ray, ray_session
from tests.envs.workers.processes import command_of

pytestmark = pytest.mark.xdist_group("ray")


def test_ray_starts_no_api_server_and_stays_on_loopback():
    with ray_session(1):
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        commands = list(map(command_of, family))
        assert any("raylet" in each for each in commands)
        assert not any("dashboard.py" in each or "autoscaler" in each for each in commands)
        ends = [
            end for process in family for each in process.net_connections() for end in (each.laddr, each.raddr) if end
        ]
        assert ends
        assert {end.ip for end in ends} <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}


def test_ray_is_refused_if_the_guard_no_longer_fits(monkeypatch):
    monkeypatch.delattr(guarded_ray()._private.node.Node, "start_api_server")
    with pytest.raises(InputError, match="metadata"):
        guarded_ray()
