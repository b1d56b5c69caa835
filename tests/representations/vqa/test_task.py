"""The VQA probe, its generated questions and its reader of VQA-v2 files."""

import json
import re

import numpy as np
import pytest
import timm
import torch
from PIL import Image
from tokenizers import Tokenizer, models, pre_tokenizers
from torch.testing import assert_close
from transformers import T5Config, T5EncoderModel

from configs.schema import InputError
from representations import evaluate
from representations.checkpoint import save
from representations.datasets.records import Frame, labels_of
from representations.evaluation.settings import Vqa
from representations.vqa.files import read_vqa
from representations.vqa.probe import Answerer, Example
from representations.vqa.questions import ANSWERS, generated
from representations.vqa.tokens import T5

pytestmark = pytest.mark.xdist_group("detdiff")

QUESTIONS, ANNOTATIONS = "v2_OpenEnded_mscoco_{}2014_questions.json", "v2_mscoco_{}2014_annotations.json"


@pytest.fixture(scope="module")
def t5(tmp_path_factory):
    folder, words = tmp_path_factory.mktemp("t5"), ["<pad>", "<unk>", "Is", "it", "bright", "dark", "?"]
    tokenizer = Tokenizer(models.WordLevel({word: at for at, word in enumerate(words)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    torch.manual_seed(0)
    config = T5Config(vocab_size=len(words), d_model=16, d_kv=8, d_ff=16, num_layers=1, num_heads=2)
    T5EncoderModel(config).save_pretrained(folder)
    return folder


@pytest.fixture
def published(tmp_path):
    """Black and white pictures in VQA-v2's layout. Only the picture and the words together give an answer."""
    root = tmp_path / "vqa v2"
    for split, numbers in (("train", range(1, 9)), ("val", range(9, 13))):
        (root / f"{split}2014").mkdir(parents=True)
        questions, annotations = [], []
        for number in numbers:
            bright = number % 2
            Image.new("L", (40, 30), 255 * bright).save(root / f"{split}2014/COCO_{split}2014_{number:012d}.jpg")
            asked = {"Is it bright?": ANSWERS[1 - bright], "Is it dark?": ANSWERS[bright], "What?": "cat", "Sum?": "15"}
            for at, (text, answer) in enumerate(asked.items()):
                ids = {"image_id": number, "question_id": 1000 * number + at}
                questions.append(ids | {"question": text})
                annotations.append(ids | {"multiple_choice_answer": answer, "answer_type": "yes/no", "answers": []})
        (root / QUESTIONS.format(split)).write_text(json.dumps({"info": {}, "questions": questions}))
        (root / ANNOTATIONS.format(split)).write_text(json.dumps({"annotations": annotations[::-1]}))
    return root


def rewrite(path, change):
    values = json.loads(path.read_text())
    change(values.get("questions") or values["annotations"])
    path.write_text(json.dumps(values))


def test_generated_answers_are_true_of_the_scene():
    names = ["gate", "buoy", "die", "fish"]
    edges = [(0.1, 0.1, 0.3, 0.9), (0.6, 0.1, 0.7, 0.2), (0.4, 0.8, 0.5, 0.9), (0.8, 0.8, 0.9, 0.9)]
    frames = [Frame(None, labels_of(edges, [0, 1, 2, 2]))] * 400
    asked = [question for each in generated(frames, names, [0]) for question in each.questions]
    expected = {"How many objects are there?": "4"}
    for name, count in zip(names, (1, 1, 2, 0), strict=True):
        expected[f"How many of the objects are a {name}?"] = str(count)
        expected[f"Is there a {name}?"] = "yes" if count else "no"
    for words, true in {"to the left of": 1, "to the right of": 0, "above": 0, "below": 1, "taller than": 1}.items():
        expected[f"Is the gate {words} the buoy?"] = ANSWERS[1 - true]
        expected[f"Is the buoy {words} the gate?"] = ANSWERS[true]
    assert {(each.text, ANSWERS[each.answer]) for each in asked} == set(expected.items())
    assert np.mean([each.answer for each in asked if each.kind == "presence"]) == pytest.approx(0.5, abs=0.07)


def test_numbers_are_asked_for_by_place_unless_it_is_too_close_to_call():
    labels = labels_of([(0.1, 0.1, 0.3, 0.9), (0.6, 0.1, 0.7, 0.3), (0.4, 0.8, 0.5, 0.9)], [0, 1, 2])
    asked = (question for each in generated([Frame(None, labels)] * 60, "738", [0]) for question in each.questions)
    answers = {each.text.split()[-1]: ANSWERS[each.answer] for each in asked if each.kind == "identity"}
    assert answers == {"leftmost?": "7", "rightmost?": "3", "highest?": "3", "lowest?": "8", "tallest?": "7"}
    level = labels_of([(0.1, 0.1, 0.3, 0.3), (0.12, 0.12, 0.32, 0.32)], [0, 1])
    assert all(question.kind != "identity" for question in next(generated([Frame(None, level)], "73", [0])).questions)


def test_only_yes_no_and_numbers_to_14_are_read_however_they_were_saved(published):
    def untidy(rows):
        rows[-1] |= {"multiple_choice_answer": " Yes", "image_id": "9"}
        rows[-3] |= {"multiple_choice_answer": 14}

    rewrite(path := published / ANNOTATIONS.format("val"), untidy)
    path.write_text(path.read_text(), encoding="utf-8-sig")
    rewrite(published / QUESTIONS.format("val"), lambda rows: rows[0].update(question="Is it\u00a0bright? "))
    (published / "v2_OpenEnded_mscoco_test2015_questions.json").write_text("{}")
    (published / "val2017").mkdir()
    Image.new("L", (8, 8)).save(published / "val2017/000000000009.jpg")
    first, *rest = read_vqa(published)["val"]()
    assert (first.image.shape, len(rest)) == ((30, 40, 3), 3)
    answers = {each.text: ANSWERS[each.answer] for each in first.questions}
    assert answers == {"Is it bright?": "yes", "Is it dark?": "no", "What?": "14"}


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda root: (root / ANNOTATIONS.format("val")).unlink(), "has no answers"),
        (lambda root: next((root / "val2014").iterdir()).unlink(), "no image under"),
        (lambda root: (root / QUESTIONS.format("val")).write_text('{"questions": ['), "Invalid JSON"),
        (lambda root: (root / "val_questions.json").touch(), "keep one"),
        (lambda root: rewrite(root / QUESTIONS.format("val"), list.pop), "question_id 12003 is in only one"),
        (lambda root: rewrite(root / QUESTIONS.format("val"), lambda rows: rows[1].clear()), "questions.1.question_id"),
        (lambda root: rewrite(root / QUESTIONS.format("val"), lambda rows: rows[0].update(image_id=1)), "different"),
        (lambda root: [path.rename(path.with_suffix(".zip")) for path in root.glob("*.json")], "unzipped"),
    ],
)
def test_bad_files_name_their_cause(published, damage, message):
    damage(published)
    with pytest.raises(InputError, match=re.escape(message)):
        read_vqa(published)


def test_padding_changes_neither_an_embedding_nor_an_answer(t5):
    embed = T5(str(t5), torch.device("cpu")).embed
    assert_close(embed(["Is it?", "Is it bright or dark?"])["Is it?"], embed(["Is it?"])["Is it?"])
    examples = [Example(torch.randn(words, 16), torch.randn(objects, 7), 0) for words, objects in ((2, 0), (5, 3))]
    answerer = Answerer(examples, Vqa.checked(evaluate.ROOT_CONFIG.compose(["model=any"])["vqa"]))
    assert_close(answerer.logits(examples)[0][:1], answerer.logits(examples[:1])[0])


def test_an_encoder_beats_the_text_alone(command, untrained, published, t5, tmp_path):
    save(untrained("ssdir"), tmp_path / "model.pt")
    timm.models._hub.save_for_hf(timm.create_model("test_resnet"), tmp_path / "resnet", safe_serialization=True)
    probe = (
        "vqa.steps=120",
        "vqa.seeds=1",
        "vqa.batch_size=16",
        "vqa.width=32",
        "vqa.layers=1",
        "vqa.learning_rate=0.02",
    )
    options = f"model={tmp_path}", f"data={published}", f"t5={t5}", f"resnet={tmp_path / 'resnet'}"
    metrics = command("evaluate", "task=vqa", *options, *probe, f"out={tmp_path / 'out'}")
    assert (metrics["accuracy"], metrics["text_only_accuracy"], metrics["resnet_accuracy"]) == (1, 0.5, 1)
    assert (metrics["questions"], metrics["split"], metrics["question_source"]) == (8, "val", "VQA-v2 files")


def test_generated_questions_are_reported_as_such(command, moving_folder, t5, tmp_path):
    options = "model=pretrained", f"data={moving_folder}", f"t5={t5}", "vqa.steps=1", "vqa.seeds=2", "control=false"
    metrics = command("evaluate", "task=vqa", *options, f"out={tmp_path}")
    assert (metrics["question_source"], metrics["frames"]) == ("generated from the labels", 12)
    assert {"total", "count", "presence"} <= metrics["kinds"].keys()
