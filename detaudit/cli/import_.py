"""`detaudit import`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from detaudit.api.project import Project
from detaudit.cli.options import FileOptions, Json, with_option_groups
from detaudit.cli.output import print_json, print_notes, progress_bar, say
from detaudit.exceptions import InputError
from detaudit.wording import counted


@with_option_groups
def command(
    path: Annotated[Path, Argument(metavar="PROJECT", help="The .detaudit file.")],
    files: FileOptions,
    json: Json = False,
) -> None:
    """Create a project from files, or add files to one."""
    if not files.has_files:
        raise InputError("There is nothing to import", remedy="Give --gt, --pred or --images.")
    with progress_bar() as progress, Project.open(path) if path.exists() else Project() as project:
        before = project.dataset
        project.add(files.sources, repair=files.repair, progress=progress)
        if project.path is None:
            project.save_as(path, progress)
    print_notes(project.notes)
    dataset = project.dataset
    label_sets = dataset.label_sets[len(before.label_sets) :]
    runs = dataset.runs[len(before.runs) :]
    for source in (*(item.source for item in label_sets), *(run.source for run in runs)):
        print_notes(source.get("notes", ()))
    if json:
        print_json(
            {
                "project": str(path),
                "images": len(dataset.images),
                "label_sets": {item.name: len(item.labels) for item in dataset.label_sets},
                "runs": {run.name: len(run.predictions) for run in dataset.runs},
            }
        )
        return
    for label_set in label_sets:
        say(f"Added label set “{label_set.name}”: {counted(len(label_set.labels), 'label')}")
    for run in runs:
        say(f"Added run “{run.name}”: {counted(len(run.predictions), 'prediction')}")
    say(f"{path} holds {counted(len(dataset.images), 'image')}")
