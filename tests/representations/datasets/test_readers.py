"""Files as people have them read the same as clean ones, and bad ones are named."""

import json
import re

import imageio_ffmpeg
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from configs.schema import InputError
from representations.datasets.files import read_image
from representations.datasets.folder import read_folder
from representations.datasets.formats import mot, yolo
from representations.datasets.records import Clip, Dataset, Frame, class_table, labels_of
from representations.datasets.video import Video

GREY = np.add.outer(np.arange(20) * 8, np.arange(40) * 2).astype(np.uint8)
RGB = np.dstack([GREY] * 3)
BOXES = [[0.25, 0.5, 0.25, 0.5], [0.875, 0.25, 0.25, 0.5]]  # pixels (5, 5) to (15, 15), and (30, 0) to (40, 10)
YOLO = "0 0.25 0.5 0.25 0.5\n1 0.875 0.25 0.25 0.5\n"
MOT = "1,7,6,6,10,10,1,-1,-1,-1\n1,9,31,1,10,10,1,-1,-1,-1\n"
RESAVED = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "no last newline": str.strip,
    "padding": lambda text: text.replace(" ", " \t").replace(",", ", ").replace("\n", " \n"),
}


def lay_out(root, files):
    for name, content in files.items():
        (path := root / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, np.ndarray):
            Image.fromarray(content).save(path, "PNG")
        else:
            path.write_bytes(content.encode())
    return root


def frames_of(root, split="all"):
    return list(read_folder(root).splits[split].frames())


def write_video(path, count):
    writer = imageio_ffmpeg.write_frames(
        str(path), (40, 20), fps=7, codec="png", pix_fmt_out="rgb24", macro_block_size=1
    )
    writer.send(None)
    for at in range(count):
        writer.send(RGB + np.uint8(at))
    writer.close()


def coco(**changes):
    boxes = [(3, [5, 5, 10, 10], 0), (8, [30, -1, 12, 11], 0), (3, [0, 0, 9, 9], 1)]
    return {
        "images": [{"id": 4, "file_name": "é 1.png", "width": 40, "height": 20}],
        "categories": [{"id": 8, "name": "buoy"}, {"id": 3, "name": "gate"}],
        "annotations": [
            {"image_id": 4, "category_id": kind, "bbox": box, "iscrowd": crowd} for kind, box, crowd in boxes
        ],
    } | changes


@pytest.mark.parametrize("resave", RESAVED.values(), ids=RESAVED)
@pytest.mark.parametrize(
    ("image", "name", "text"),
    [
        ("images/é 1.JPG", "labels/é 1.txt", YOLO),
        ("a.b.png", "a.b.txt", YOLO.replace("0.875 0.25 0.25 0.5", "0.9 0.225 0.3 0.55")),  # slightly outside
        ("a.png", "a.txt", YOLO.replace("\n", " 0.93\n")),
        ("a.png", "a.txt", "0 0.125 0.25 0.375 0.25 0.25 0.75\n1 0.75 0 1 0 1 0.5 0.75 0.5 0.93\n"),
        ("img1/000001.png", "gt/gt.txt", MOT),
        ("s/img1/1.png", "s/gt/gt.txt", MOT.replace("-1,-1,-1", "1,0.4") + "1,2,1,1,5,5,0,7,1\n1,3,1,1,5,5,1,3,1\n"),
        ("img1/1.png", "gt/gt.txt", MOT.replace("31,1,10,10,1,-1,-1", "31,-1,12,12,1,4.48,5.5")),  # world coordinates
        ("é 1.png", "coco.json", json.dumps(coco(), indent=1)),
    ],
    ids=["yolo", "darknet", "scores", "polygons", "mot", "mot17", "mot15", "coco"],
)
def test_every_format_gives_the_same_boxes(tmp_path, resave, image, name, text):
    text = resave(text).replace("\\u00e9 \t", "\\u00e9 ")
    (frame,) = frames_of(lay_out(tmp_path / "données brutes", {image: RGB, name: text, "._junk.png": ""}))
    assert_allclose(frame.labels.boxes, BOXES, atol=1e-6)
    assert_array_equal(frame.image, RGB)


@pytest.mark.parametrize(
    ("image", "name", "text"),
    [
        ("a.png", "a.txt", YOLO.replace(".", ",")),
        ("img1/1.png", "gt/gt.txt", MOT.replace(",", ";").replace("10;10", "10,0;10,0") + ";;;;\n"),
        ("img1/1.png", "gt/gt.txt", MOT.replace(",", "\t").replace("10", "10,0")),
    ],
)
def test_semicolons_and_decimal_commas(tmp_path, image, name, text):
    (frame,) = frames_of(lay_out(tmp_path, {image: RGB, name: text}))
    assert_allclose(frame.labels.boxes, BOXES, atol=1e-6)


def test_grey_rgba_palette_16_bit_and_turned_images(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(RGB)).save(tmp_path / "turned.png", exif=exif)
    Image.fromarray(GREY).save(tmp_path / "grey.png")
    Image.fromarray(GREY).convert("P").save(tmp_path / "palette.png")
    Image.fromarray(RGB).convert("RGBA").save(tmp_path / "rgba.png")
    Image.fromarray(GREY.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    Image.fromarray(GREY / np.float32(255)).save(tmp_path / "fractions.tif")
    Image.fromarray(GREY.astype(np.float32)).save(tmp_path / "floats.tif")
    for path in tmp_path.iterdir():
        assert_array_equal(read_image(path), RGB, path.name)


def test_empty_or_absent_labels_and_mixed_sizes(tmp_path):
    files = {
        "images/10.png": RGB[:9],
        "images/9.png": RGB,
        "images/8.png": RGB,
        "labels/9.txt": "",
        "labels/10.txt": YOLO,
    }
    assert [len(frame.labels.boxes) for frame in frames_of(lay_out(tmp_path, files))] == [0, 0, 2]
    assert read_folder(tmp_path).classes == ("0", "1")


@pytest.mark.parametrize("pattern", ["{kind}/{split}", "{split}/{kind}"])
@pytest.mark.parametrize("names", ["names: [gate, no]", "names:\n  1: no\n  0: gate"])
def test_yolo_splits_and_names(tmp_path, pattern, names):
    files = {"data.yaml": names}
    for split in ("train2017", "valid"):
        files[pattern.format(kind="images", split=split) + "/a.png"] = RGB
        files[pattern.format(kind="labels", split=split) + "/a.txt"] = YOLO
    dataset = read_folder(lay_out(tmp_path, files))
    assert (dataset.classes, set(dataset.splits)) == (("gate", "no"), {"train", "val"})
    assert frames_of(tmp_path / "data.yaml", "val")[0].labels.classes.tolist() == [0, 1]


def test_coco_as_it_is_published(tmp_path):
    files = {"annotations/instances_val2017.json": json.dumps(coco()), "val2017/é 1.png": RGB}
    lay_out(tmp_path, files | {"annotations/captions_val2017.json": '{"images": [], "annotations": []}'})
    assert read_folder(tmp_path).classes == ("gate", "buoy")
    assert frames_of(tmp_path, "val")[0].labels.classes.tolist() == [0, 1]


def test_a_sequence_as_a_video_and_unlabelled_footage(tmp_path):
    write_video(lay_out(tmp_path / "walk", {"gt/gt.txt": MOT.replace("1,9", "3,9")}) / "vidéo 1.AVI", 3)
    frames = frames_of(tmp_path)
    assert [frame.labels.identities.tolist() for frame in frames] == [[7], [], [9]]
    assert_array_equal(frames[2].image, RGB + 2)
    split = read_folder(tmp_path / "walk" / "vidéo 1.AVI").splits["all"]
    assert not split.labelled
    assert [(clip.fps, len(list(clip.frames))) for clip in split.clips()] == [(7, 3)]


@pytest.mark.parametrize("name", ["cut.avi", "cut.mkv"])
def test_a_cut_off_video_is_named(tmp_path, name):
    write_video(path := tmp_path / name, 60)
    assert len(list(Video.open(path).images())) == 60
    path.write_bytes(path.read_bytes()[: -60 * 16 - 1500])
    with pytest.raises(InputError, match=f"{name} is cut off"):
        list(Video.open(path).images())


@pytest.mark.parametrize(
    "grey", [GREY.astype(np.uint16) * 16, GREY.astype(np.int32), GREY * np.float32(9), GREY * np.float32("nan")]
)
def test_an_image_whose_white_is_unknown_is_refused(tmp_path, grey):
    Image.fromarray(grey).save(tmp_path / "a.tif")
    with pytest.raises(InputError, match=r"a\.tif: .*white is unknown"):
        read_image(tmp_path / "a.tif")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.png": "oops", "a.txt": YOLO}, "cannot read the image .*a.png"),
        ({"a.mp4": "oops"}, "cannot read the video .*a.mp4"),
        ({"notes.md": ""}, "no images or videos"),
        ({"a.png": RGB, "a.txt": YOLO + "\n0 0.5 0.5 0.1\n"}, "a.txt, line 4: expected"),
        ({"a.png": RGB, "a.txt": "0 0.5 0.5 0.2 0.2 0.4 0.4 2"}, "a.txt, line 1: .*kpt_shape"),
        ({"a.png": RGB, "a.txt": "0 nan 0.5 0.1 0.1"}, "a.txt, line 1: expected"),
        ({"a.png": RGB, "a.txt": "0 10 10 5 5"}, "a.txt, line 1: .*not pixels"),
        ({"a.png": RGB, "a.txt": "0 0.5 0.5 -0.1 0.1"}, "a.txt, line 1: .*positive"),
        ({"a.png": RGB, "a.txt": YOLO, "classes.txt": "gate"}, "a.txt, line 2: the class"),
        ({"img1/1.png": RGB, "gt/gt.txt": MOT + "1,3,4"}, "gt.txt, line 3: expected"),
        ({"img1/1.png": RGB, "gt/gt.txt": MOT + MOT}, "gt.txt, line 3: id 7"),
        ({"img1/1.png": RGB, "gt/gt.txt": MOT + "2,1,1,1,5,5"}, "gt.txt, line 3: frame 2 is past"),
        ({"img1/1.png": RGB, "img1/3.png": RGB, "gt/gt.txt": MOT}, "where frame 2 should be"),
        ({"é 1.png": RGB, "a.json": '{"images":\n[,'}, "a.json, line 2"),
        ({"é 1.png": RGB, "a.json": json.dumps(coco(annotations=[{"image_id": 4}]))}, "annotations.0.category_id"),
        ({"é 1.png": RGB, "a.json": json.dumps(coco(categories=[]))}, "no category has id 3"),
        ({"other.png": RGB, "a.json": json.dumps(coco())}, "lists the image é 1.png"),
    ],
)
def test_bad_files_are_named(tmp_path, files, message):
    with pytest.raises(InputError, match=re.compile(message)):
        frames_of(lay_out(tmp_path, files))


@pytest.mark.parametrize("seed", range(3))
def test_what_is_written_reads_back(tmp_path, seed):
    random, frames = np.random.default_rng(seed), []
    for count in random.integers(5, size=6):
        low = random.uniform(-0.1, 0.9, (count, 2))
        edges = np.hstack([low, low + random.uniform(0.15, 0.5, (count, 2))])
        frames.append(
            Frame(random.integers(256, size=(9, 14, 3), dtype=np.uint8), labels_of(edges, np.arange(count) % 2))
        )
    yolo.write_frames(tmp_path, "train", frames)
    yolo.write_description(tmp_path, ["gate", "bouée"], ["train"])
    mot.write_sequence(tmp_path / "clips/train/a", Clip("a", frames, 5), ["gate", "bouée"])
    dataset = read_folder(tmp_path)
    assert dataset.classes == ("gate", "bouée")
    for moving in (False, True):
        read = [frame for clip in dataset.splits["train"].sequences(moving=moving) for frame in clip.frames]
        for (image, labels), original in zip(read, frames, strict=True):
            assert_array_equal(image, original.image)
            assert_array_equal(labels.classes, original.labels.classes)
            assert_allclose(labels.boxes, original.labels.boxes, atol=1e-4)


def test_classes_are_matched_by_name_and_else_by_number():
    def table(have, wanted):
        return class_table(Dataset("the data", have, {}), wanted).tolist()

    assert table(("buoy", "gate"), ("gate",)) == [-1, 0]
    assert table(("0",), ("gate", "path")) == [0]
    assert table(("0", "1"), ("gate", "path")) == [0, 1]
    assert table(("Buoy", "Gate", "gate"), ("gate",)) == [-1, 0, 0]
    assert table(("buoy", "gate"), ("object",)) == [0, 0]
    with pytest.raises(InputError, match="none of gate"):
        table(("cat", "dog"), ("gate",))
    with pytest.raises(InputError, match=r"classes\.txt"):  # either number could be the gate
        table(("0", "1"), ("gate",))
