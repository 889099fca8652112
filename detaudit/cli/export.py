"""`detaudit export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from detaudit.cli.options import Json, Reference, SourceOptions, with_option_groups
from detaudit.cli.output import print_json, print_notes, progress_bar, say
from detaudit.formats.export import EXPORT_FORMATS
from detaudit.wording import counted


@with_option_groups
def command(
    sources: SourceOptions,
    to: Annotated[str, Option(metavar="FORMAT", help=f"One of: {', '.join(EXPORT_FORMATS)}.")],
    output: Annotated[Path, Option("--output", "-o", help="The file or folder to write.")],
    reference: Reference = None,
    json: Json = False,
) -> None:
    """Write the labels in another format. Sources are never overwritten."""
    sources.protect(output)
    project = sources.open()
    with progress_bar() as progress:
        lost = project.export(to.lower(), output, label_set=reference, progress=progress)
    label_set = project.dataset.label_set(reference)
    labels, images = len(label_set.labels), int(label_set.covered.sum())
    print_notes(lost)
    if json:
        print_json({"path": str(output), "images": images, "labels": labels, "notes": lost})
    else:
        say(f"Exported {counted(labels, 'label')} on {counted(images, 'image')} to {output}")
