"""The work of `representations.edit`: one image to its objects, its reconstruction and an edited copy."""

from pathlib import Path

from PIL import Image

from configs.output import whole_or_nothing, write_metrics
from representations.datasets.files import read_image
from representations.editing import Picture
from representations.inference.loading import prepare
from representations.inference.pictures import numbered
from representations.inference.settings import EditSettings

NUMBERED, RECONSTRUCTION, EDITED = "objects.png", "reconstruction.png", "edited.png"


def edit(settings: EditSettings) -> Path:
    image = read_image(settings.source)
    print(f"Read {settings.source}: 1 frame of {image.shape[1]} by {image.shape[0]} px")
    edited = picture = Picture.of(prepare(settings, diffusion=True), image)
    for number, x, y in settings.move:
        edited = edited.moved(number, x, y)
    for number in settings.remove:
        edited = edited.without(number)

    objects, names = picture.objects, picture.model.classes
    found = [
        {"class": names[label], "confidence": confidence, "box": box}
        for label, confidence, box in zip(
            objects.label.tolist(), objects.present.tolist(), objects.where.tolist(), strict=True
        )
    ]
    with whole_or_nothing(settings.out, "edit", settings, (NUMBERED, RECONSTRUCTION, EDITED)) as out:
        numbered(Image.fromarray(image), objects).save(out / NUMBERED)
        picture.draw(settings.seed).save(out / RECONSTRUCTION)
        if edited is not picture:
            edited.draw(settings.seed).save(out / EDITED)
        write_metrics(out, {"objects": found})
    for number, each in enumerate(found):
        print(
            f"object {number}: {each['class']} ({each['confidence']:.0%}) at {each['box'][0]:.2f}, {each['box'][1]:.2f}"
        )
    print(f"Found {len(found)} objects. Wrote {out}")
    return out
