"""Data sets laid out as labelling tools save them give the splits, names and boxes that those tools mean."""

import json
import unicodedata
from collections import Counter

import pytest
from PIL import Image

from configs.schema import InputError
from representations.datasets.census import census
from representations.datasets.folder import read_folder

GATE = "0 0.5 0.5 0.5 0.5\n"
BUOY_AND_GATES = "0 0.1 0.9 0.1 0.1\n1 0.5 0.5 0.5 0.5\n1 0.2 0.2 0.2 0.2\n"


def pictures(folder, numbers):
    return {f"{folder}/f{number}.jpg": None for number in numbers}


def yolo(images, labels, numbers, rows=GATE, suffix=".txt"):
    return pictures(images, numbers) | {f"{labels}/f{number}{suffix}": rows for number in numbers}


def listing(prefix, numbers):
    return "".join(f"{prefix}f{number}.jpg\n" for number in numbers)


def coco(prefix, numbers, categories=({"id": 1, "name": "gate"},), **annotation):
    boxes = [{"image_id": each, "category_id": 1, "bbox": [4, 4, 8, 8]} | annotation for each in numbers]
    images = [{"id": each, "file_name": f"{prefix}f{each}.jpg", "width": 32, "height": 16} for each in numbers]
    return json.dumps({"images": images, "annotations": boxes, "categories": categories})


def sequence(folder, rows="1,1,2,2,8,8,1,1,1\n"):
    return {f"{folder}/img1/000001.jpg": None} | ({f"{folder}/gt/gt.txt": rows} if rows else {})


def gates(**splits):
    """One gate in each frame."""
    return {name: (frames, {"gate": frames}) for name, frames in splits.items()}


def lay_out(root, files):
    for name, text in files.items():
        (path := root / name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            Image.new("RGB", (32, 16), "teal").save(path)
        else:
            path.write_text(text.replace("ROOT", str(root)), encoding="utf-8")
    return root


def contents(path):
    """Each split's number of frames, and its boxes by class."""
    with census(read_folder(path)) as dataset:
        frames = {name: list(split.frames()) for name, split in dataset.splits.items()}
    return {
        name: (len(each), Counter(dataset.classes[at] for frame in each for at in frame.labels.classes))
        for name, each in frames.items()
    }


A, B, C = range(3), range(3, 5), range(5, 6)
TWO = {"all": (2, {"buoy": 2, "gate": 4})}
SPLIT = yolo("images/train", "labels/train", A) | yolo("images/val", "labels/val", B)
FLAT = yolo("images", "labels", [*A, *B])
NAMES = "names: [gate]\n"
USUAL = "train: images/train\nval: images/val\n" + NAMES
ROBOFLOW = yolo("train/images", "train/labels", A, BUOY_AND_GATES) | {
    **yolo("valid/images", "valid/labels", B, BUOY_AND_GATES),
    "data.yaml": "train: ../train/images\nval: ../valid/images\ntest: ../test/images\nnc: 2\nnames: [buoy, gate]\n",
}
CVAT = {"obj.names": "gate\n"}
for subset, numbers in (("Train", A), ("Validation", B), ("Test", C)):
    CVAT |= yolo(f"obj_{subset}_data", f"obj_{subset}_data", numbers)
PROJECT = [{"id": 0, "name": "props", "supercategory": "none"}, {"id": 1, "name": "gate", "supercategory": "props"}]


def under(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


LAYOUTS = {
    "roboflow": (ROBOFLOW, "", {"train": (3, {"buoy": 3, "gate": 6}), "val": TWO["all"]}),
    "one split of a set": (ROBOFLOW, "valid", TWO),
    "the images of one split": (ROBOFLOW, "valid/images", TWO),
    "a split that data.yaml leaves out": (ROBOFLOW | {"data.yaml": "train: train\nnames: [buoy, gate]"}, "valid", TWO),
    "an unpacked archive": (under("export", SPLIT | {"data.yaml": USUAL}), "", gates(train=3, val=2)),
    "the yaml that is named": (
        SPLIT | {"data.yaml": "names: [buoy]", "v2.yml": USUAL},
        "v2.yml",
        gates(train=3, val=2),
    ),
    "keys and not folders name the splits": (
        SPLIT | {"data.yaml": "train: images/val\nvalidation: [images/train]\ntest:\n" + NAMES},
        "",
        gates(train=2, val=3),
    ),
    "path in full": (
        under("a", SPLIT) | under("b", SPLIT) | {"cfg/gate.yaml": "path: ROOT/a\n" + USUAL},
        "cfg/gate.yaml",
        gates(train=3, val=2),
    ),
    "path under datasets": (
        under("cwd/datasets/gate", SPLIT) | {"gate.yaml": "path: gate\n" + USUAL},
        "gate.yaml",
        gates(train=3, val=2),
    ),
    "path under the folder that ultralytics was given": (
        under("store/gate", SPLIT)
        | {"cfg/gate.yaml": "path: gate\n" + USUAL, "Ultralytics/settings.json": '{"datasets_dir": "ROOT/store"}'},
        "cfg/gate.yaml",
        gates(train=3, val=2),
    ),
    "path of another machine": (SPLIT | {"data.yaml": "path: /content/gate\n" + USUAL}, "", gates(train=3, val=2)),
    "splits of another machine": (
        SPLIT | {"data.yaml": "train: C:\\me\\Images\\train\nval: /content/gate/images/val/\n" + NAMES},
        "",
        gates(train=3, val=2),
    ),
    "lists": (
        FLAT
        | {"a.txt": listing("./images/", [*A, 99]), "b.txt": listing("/old/images/", B)}
        | {"data.yaml": "train: a.txt\nval: b.txt\ndownload: raise SystemExit\n" + NAMES},
        "",
        gates(train=3, val=2),
    ),
    "autosplit": (
        FLAT
        | {"autosplit_train.txt": listing("./images/", A), "autosplit_val.txt": listing("./images/", B)}
        | {"classes.txt": "gate"},
        "",
        gates(train=3, val=2),
    ),
    "keypoints": (
        yolo("images", "labels", A, "0 0.5 0.5 0.5 0.5 0.4 0.4 2\n")
        | {"data.yaml": "train: .\nkpt_shape: [1, 3]\n" + NAMES},
        "",
        gates(train=3),
    ),
    "cvat darknet": (CVAT, "", gates(train=3, val=2, test=1)),
    "cvat obj.data": (
        CVAT
        | {"obj.data": "classes = 1\nTrain = data/Train.txt\nnames = data/obj.names\n"}
        | {"Train.txt": listing("data/obj_Train_data/", range(2))},
        "",
        gates(train=2),
    ),
    "cvat ultralytics": (
        yolo("images/Train", "labels/Train", A)
        | yolo("images/Validation", "labels/Validation", B)
        | {"Train.txt": listing("data/images/Train/", A), "Validation.txt": listing("data/images/Validation/", B)}
        | {"data.yaml": "Train: Train.txt\nValidation: Validation.txt\npath: .\nnames:\n  0: gate\n"},
        "",
        gates(train=3, val=2),
    ),
    "roboflow darknet": (
        yolo("train", "train", A) | yolo("valid", "valid", B) | {"train/_darknet.labels": "gate"},
        "",
        gates(train=3, val=2),
    ),
    "labelimg": (yolo("images", "images", B, BUOY_AND_GATES) | {"images/classes.txt": "buoy\ngate\n"}, "", TWO),
    "labelimg with a folder to save in": (
        yolo("photos", "saved", B, BUOY_AND_GATES) | {"saved/classes.txt": "buoy\ngate\n"},
        "",
        TWO,
    ),
    "labelimg numbers each folder anew": (
        yolo("monday", "monday", A)
        | yolo("pool_test", "pool_test", B, "1" + GATE[1:])
        | {"monday/classes.txt": "gate\nbuoy", "pool_test/classes.txt": "buoy\ngate"},
        "",
        gates(all=5),
    ),
    "splits with a prefix": (
        yolo("gate_train", "gate_train", A) | yolo("gate_val", "gate_val", B) | {"classes.txt": "gate"},
        "",
        gates(train=3, val=2),
    ),
    "labels named after the whole file": (
        yolo("images", "Labels", A, suffix=".jpg.txt") | {"classes.txt": "gate", "notes.json": "{broken"},
        "",
        gates(all=3),
    ),
    "accents from a mac": (
        {unicodedata.normalize("NFD", "images/bouée.jpg"): None, "labels/bouée.txt": GATE, "classes.txt": "gate"},
        "",
        gates(all=1),
    ),
    "label studio coco": (
        pictures("images", A) | {"result.json": coco("../../media/upload/1/", A)},
        "",
        gates(all=3),
    ),
    "fiftyone coco": (
        pictures("train/data", A)
        | pictures("validation/data", B)
        | {"train/labels.json": coco("", A), "validation/labels.json": coco("", B)},
        "",
        gates(train=3, val=2),
    ),
    "cvat coco": (
        pictures("images/Train", A)
        | pictures("images/Validation", B)
        | {"annotations/instances_Train.json": coco("", A), "annotations/instances_Validation.json": coco("", B)},
        "",
        gates(train=3, val=2),
    ),
    "official coco, without its training images": (
        pictures("val2017", B)
        | pictures("test2017", C)
        | {
            "annotations/instances_train2017.json": coco("", A),
            "annotations/instances_val2017.json": coco("", B),
            "annotations/person_keypoints_val2017.json": coco("", B, [{"id": 1, "name": "person"}]),
            "annotations/image_info_test2017.json": json.dumps(json.loads(coco("", C)) | {"annotations": None}),
            "annotations/image_info_test-dev2017.json": json.dumps(json.loads(coco("", C)) | {"annotations": None}),
        },
        "",
        gates(val=2) | {"test": (1, {})},
    ),
    "coco cut into splits beside the whole": (
        pictures("images", [*A, *B])
        | {"all.json": coco("", [*A, *B]), "train.json": coco("", A), "test.json": coco("", B)},
        "",
        gates(train=3, test=2),
    ),
    "coco outlines with no box": (
        pictures("images", A) | {"a.json": coco("images\\", A, bbox=[], segmentation=[[4, 4, 12, 4, 8, 12]])},
        "a.json",
        gates(all=3),
    ),
    "mot17": (
        {
            name: text
            for detector in ("DPM", "FRCNN", "SDP")
            for name, text in (
                sequence(f"train/MOT17-02-{detector}") | sequence(f"test/MOT17-01-{detector}", None)
            ).items()
        },
        "",
        {"train": (1, {"person": 1}), "test": (1, {})},
    ),
    "cvat mot, with boxes in no track": (
        sequence(".", "1,-1,2,2,8,8,1,2,1.0\n1,-1,9,2,8,8,1,2,1.0\n") | {"gt/labels.txt": "buoy\ngate"},
        "",
        {"all": (1, {"gate": 2})},
    ),
    "footage of a pool test": (pictures("pool_test", A) | pictures("test2", B), "", {"all": (5, {})}),
}


@pytest.mark.parametrize(("files", "given", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_layouts(tmp_path, monkeypatch, files, given, expected):
    (tmp_path / "cwd").mkdir()
    monkeypatch.chdir(tmp_path / "cwd")
    monkeypatch.setenv("YOLO_CONFIG_DIR", str(tmp_path))
    assert contents(lay_out(tmp_path, files) / given) == expected


@pytest.mark.parametrize("parent", ["props", "gate"])
def test_roboflows_parent_category_is_no_class(tmp_path, parent):
    files = pictures("valid", A) | {"valid/_annotations.coco.json": coco("", A, PROJECT).replace("props", parent)}
    assert read_folder(lay_out(tmp_path, files)).classes == ("gate",)
    assert contents(tmp_path) == gates(val=3)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (SPLIT | {"data.yaml": USUAL.replace("images/val", "images/vall")}, "images/vall for val"),
        (FLAT | {"data.yaml": "train: train/images\nval: val/images\n" + NAMES}, "val/images for val"),
        (FLAT | {"data.yaml": "train: /a/images\nval: /b/images\n" + NAMES}, "but only .*images is here"),
        (SPLIT | {"data.yaml": USUAL + "nc: 2"}, "1 names, but nc is 2"),
        (SPLIT | {"mine.yaml": "names: [gate"}, "cannot read .*mine.yaml"),
        (SPLIT | {"data.yaml": ""}, "data.yaml does not describe"),
        (pictures(".", A) | {"result.json": ""}, "result.json, line 1: not valid JSON"),
        (SPLIT | {"a.yaml": USUAL, "b.yaml": USUAL}, "both .*a.yaml and .*b.yaml"),
        (yolo("images", "labels", A, suffix="-copy.txt"), "f0-copy.txt has no image"),
        (yolo("images/train", "labels/train", A) | yolo("images/val", "labels/valid", B), "labels/valid may or"),
        (yolo("a", "a", A) | {"a/x.jpg": None, "a/x.xml": "<annotation/>"}, "x.xml is not in YOLO format"),
        (SPLIT | yolo("images/pool_test", "labels/pool_test", C), "pool_test is in none of"),
        (pictures(".", A) | {"v1.json": coco("", A), "v2.json": coco("", A)}, "v1.json and .*v2.json label the same"),
        (pictures(".", A) | {"a.json": coco("", A, bbox=[0.1, 0.1, 0.5, 0.5])}, "in pixels, not fractions"),
    ],
)
def test_what_is_ambiguous_is_refused(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        contents(lay_out(tmp_path, files))


def test_what_is_read_and_left_out_is_printed(tmp_path, capsys):
    files = SPLIT | {"data.yaml": "train: images/train\nval: images\nnames: [gate, buoy]", "plot.png": None}
    files |= {"labels/train/f0.txt": GATE + GATE + "1 0.5 0.5 0 0.1\n1 0.2 0.2 0.1 0.1", "labels/train/lost.txt": GATE}
    contents(lay_out(tmp_path, files | {"images/val/empty.jpg": None}))
    assert capsys.readouterr().out.replace(f"{tmp_path}/", "").splitlines() == [
        "Read data.yaml",
        "  train: 3 frames, 4 boxes (gate: 3, buoy: 1)",
        "  val: 6 frames, 6 boxes (gate: 5, buoy: 1)",
        "  left out, label files that no image uses: 1 (as labels/train/lost.txt)",
        "  frames in both train and val, which flatters a score: 3 (as images/train/f0.jpg)",
        "  left out, images that are in no split: 1 (as plot.png)",
        "  left out, repeated boxes: 1 (as labels/train/f0.txt, line 2)",
        "  left out, boxes with no area inside the image: 1 (as labels/train/f0.txt, line 3)",
        "  images with no label file, taken to hold no object: 1 (as images/val/empty.jpg)",
    ]


def test_commands_take_the_gate_by_name_and_say_what_they_read(tmp_path, command, capsys):
    files = ROBOFLOW | pictures("test/images", C)
    data = lay_out(tmp_path / "data", files | {"data.yaml": files["data.yaml"].replace("buoy, gate", "Buoy, Gate")})
    command("train", "model=tiny_yolo", f"data={data}", "steps=1", "tiny_yolo.batch_size=2", f"out={tmp_path / 'run'}")
    printed = capsys.readouterr().out
    assert "train: 3 frames, 9 boxes (Buoy: 3, Gate: 6)" in printed
    assert "test: 1 frame, not used" in printed
    assert "the model has no class Buoy" in printed

    metrics = command("evaluate", f"model={tmp_path / 'run'}", "task=detection", f"data={data}", f"out={tmp_path}/a")
    assert (metrics["split"], list(metrics["classes"])) == ("val", ["gate"])  # the test split has no labels
    assert "val: 2 frames, 6 boxes (Buoy: 2, Gate: 4)" in capsys.readouterr().out
