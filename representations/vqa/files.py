"""VQA-v2 as it is published: for each split a file of questions, a file of annotations and a folder of images."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import BaseModel, Field, ValidationError

from configs.schema import InputError
from representations.datasets.files import IMAGES, files_in, folders_under, read_image, read_text, refusal
from representations.vqa.questions import ANSWERS, Asked, Question

MAX_BYTES = 2**30  # VQA-v2's largest file is about a third of this
SPLIT = re.compile(r"(?<![a-z])(train|val)", re.IGNORECASE)


class Row(BaseModel, str_strip_whitespace=True, coerce_numbers_to_str=True):
    question_id: int
    image_id: int


class QuestionRow(Row):
    question: Annotated[str, Field(min_length=1)]


class AnnotationRow(Row):
    multiple_choice_answer: str  # the commonest of its ten answers
    answer_type: str = "other"


class Questions(BaseModel):
    questions: list[QuestionRow]


class Annotations(BaseModel):
    annotations: list[AnnotationRow]


Contents = TypeVar("Contents", Questions, Annotations)


def read_vqa(root: Path) -> dict[str, Callable[[], Iterator[Asked]]]:
    """The train and val splits under `root`, or nothing if it holds no question file. Images are read on demand."""
    folders = list(folders_under(root)) if root.is_dir() else []
    tables = [path for folder in folders for path in files_in(folder, frozenset({".json", ".zip"}))]
    if not (questions := _by_split(tables, "questions")):
        if unread := [path for path in tables if "questions" in path.name.lower()]:
            raise InputError(f"{unread[0]} is not used: VQA needs unzipped files with train or val in their names")
        return {}
    annotations, pictures = _by_split(tables, "annotations"), defaultdict(list)
    for path in (path for folder in folders for path in files_in(folder, IMAGES)):
        if number := re.search(r"\d+$", path.stem):
            pictures[int(number[0])].append(path)
    splits: dict[str, Callable[[], Iterator[Asked]]] = {}
    for split, path in questions.items():
        if split not in annotations:
            raise InputError(
                f"{path} has no answers: {root} needs a JSON file with {split} and annotations in its name"
            )
        asked = _joined(path, annotations[split])
        images = {number: _picture(number, pictures[number], path, root) for number in sorted(asked)}
        splits[split] = partial(_stream, images, asked)
    return splits


def _by_split(tables: Sequence[Path], word: str) -> dict[str, Path]:
    """VQA's test questions have no published answers, so they are passed over."""
    found: dict[str, Path] = {}
    for path in tables:
        match = SPLIT.search(path.name) if word in path.name.lower() and path.suffix.lower() == ".json" else None
        if match and (first := found.setdefault(match[1].lower(), path)) != path:
            raise InputError(f"{first} and {path} are both the {match[1]} {word}; keep one of them")
    return found


def _read(path: Path, kind: type[Contents]) -> Contents:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES >> 30} GiB")
    try:
        return kind.model_validate_json(read_text(path))
    except ValidationError as error:
        raise refusal(path, error) from None


def _joined(questions: Path, annotations: Path) -> dict[int, list[Question]]:
    """Each image's questions whose answer is yes, no or a number up to 14, in the order of their ids."""
    rows, notes = _read(questions, Questions).questions, _read(annotations, Annotations).annotations
    texts, answers = {row.question_id: row for row in rows}, {note.question_id: note for note in notes}
    for path, given, distinct in ((questions, rows, texts), (annotations, notes, answers)):
        if repeated := next((row for row in given if distinct[row.question_id] != row), None):
            raise InputError(f"{path}: two different entries have question_id {repeated.question_id}")
    if lone := texts.keys() ^ answers.keys():
        raise InputError(f"question_id {min(lone)} is in only one of {questions} and {annotations}")
    asked = defaultdict(list)
    for number, row in sorted(texts.items()):
        note = answers[number]
        if note.image_id != row.image_id:
            raise InputError(f"{questions} and {annotations} give different images for question_id {number}")
        if (answer := note.multiple_choice_answer.lower().removesuffix(".0")) in ANSWERS:
            text = " ".join(row.question.split())
            asked[row.image_id].append(Question(text, ANSWERS.index(answer), note.answer_type))
    if not asked:
        raise InputError(f"{annotations} has no answer that is yes, no or a number from 0 to 14")
    kept = sum(map(len, asked.values()))
    print(f"Read {questions}: {kept:,} questions about {len(asked):,} frames")
    if kept < len(texts):
        print(f"  left out, questions whose answer is not yes, no or a number up to 14: {len(texts) - kept:,}")
    return asked


def _picture(number: int, paths: Sequence[Path], questions: Path, root: Path) -> Path:
    """Of several files with this number, the one in the questions' own split: train2014 before train2017."""
    subtype = re.search(rf"{SPLIT.pattern}\d*", questions.name.lower())
    assert subtype
    for mark in (subtype[0], subtype[1]):
        if len(paths) > 1:
            paths = [path for path in paths if mark in str(path.relative_to(root)).lower()] or paths
    if not paths:
        raise InputError(f"{questions} asks about image {number}, and no image under {root} has a name that ends in it")
    if len(paths) > 1:
        raise InputError(f"{questions} asks about image {number}, which could be {paths[0]} or {paths[1]}")
    return paths[0]


def _stream(images: Mapping[int, Path], asked: Mapping[int, Sequence[Question]]) -> Iterator[Asked]:
    return (Asked(read_image(path), asked[number]) for number, path in images.items())
