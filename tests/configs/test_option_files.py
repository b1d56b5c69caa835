import pytest

from configs.schema import InputError
from envs.make import env_settings

HEAVY = "defaults: [box, _self_]\nmass: 35\n"


@pytest.fixture
def vehicle(tmp_path):
    """The vehicle that `vehicle=option` gives among these files of the user's."""

    def chosen(option, files):
        (tmp_path / "vehicle").mkdir(exist_ok=True)
        for name, text in files.items():
            (tmp_path / "vehicle" / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return env_settings(config_dir=tmp_path, vehicle=option).vehicle

    return chosen


@pytest.mark.parametrize("name", ["2024", "007", "1e3", "2.0", "true", "żółw", "my sub", "v1.2"])
@pytest.mark.parametrize("suffix", [".yaml", ".yml"])
def test_any_file_name_is_an_option(vehicle, name, suffix):
    assert vehicle(name, {name + suffix: HEAVY}).mass == 35


def test_an_option_may_be_given_with_its_suffix_and_build_on_a_number(vehicle):
    assert vehicle("new.yml", {"2024.yml": HEAVY, "new.yml": "defaults: [2024]"}).mass == 35


@pytest.mark.parametrize("start", ["", "---\r\n"])
def test_a_file_from_notepad_keeps_its_package(vehicle, start):
    text = f"{start}# @package _global_\r\ndefaults: [box@vehicle, _self_]\r\nvehicle:\r\n  mass: 35e0\r\n"
    assert vehicle("mine", {"mine.yaml": text.encode("utf-8-sig")}).mass == 35


@pytest.mark.parametrize(
    ("option", "files", "message"),
    [
        ("2024", {"mine.yml": HEAVY}, "unknown option vehicle=2024; choose from bluerov2, box, mine"),
        ("box", {"box.yml": HEAVY}, "rename it"),
        ("mine", {"mine.yaml": HEAVY, "mine.yml": HEAVY}, "rename it"),
        ("mine", {"mine.yaml": "inertia:\n\troll: 1"}, r"mine\.yaml, line 2: YAML takes spaces, not tabs"),
        ("mine", {"mine.yaml": f"{HEAVY}mass: 3"}, r"mine\.yaml, line 3: .*duplicate key mass"),
        ("mine", {"mine.yaml": HEAVY.encode("utf-16")}, r"mine\.yaml is not saved as UTF-8"),
        ("mine", {"mine.yaml": "- mass: 3"}, r"mine\.yaml holds"),
        ("mine", {"mine.yaml": "35"}, r"mine\.yaml"),
        ("mine", {"mine.yaml": "defaults: box"}, "defaults must be a list"),
    ],
)
def test_a_mistake_is_named(vehicle, option, files, message):
    with pytest.raises(InputError, match=message):
        vehicle(option, files)


def test_a_users_file_may_not_hide_behind_one_that_is_chosen_by_default(tmp_path):
    (tmp_path / "vehicle").mkdir()
    (tmp_path / "vehicle/box.yaml").write_text("mass: 35")
    with pytest.raises(InputError, match="rename it"):
        env_settings(config_dir=tmp_path)
