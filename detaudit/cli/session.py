"""`detaudit session`."""

from dataclasses import astuple
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from detaudit.agreement.planning import advise
from detaudit.api.project import Project
from detaudit.cli.agree import Annotators, SessionName
from detaudit.cli.options import Json, Seed
from detaudit.cli.output import print_json, print_table, progress_bar, say
from detaudit.exceptions import InputError
from detaudit.wording import counted, figure

ProjectPath = Annotated[Path, Argument(metavar="PROJECT", help="The lead's .detaudit file.")]

command = Typer(help="Run a blind labelling round with several annotators.", no_args_is_help=True)


@command.command()
def create(
    path: ProjectPath,
    annotators: Annotated[list[str], Option("--annotator", help="A name. Give two or more.")],
    name: Annotated[str, Option(help="The session's name.")] = "",
    images: Annotated[
        int | None, Option("--sample", help="Images to draw. Default: enough for 1,000 objects.")
    ] = None,
    overlap: Annotated[int | None, Option(help="Annotators per image. Default: all.")] = None,
    classes: Annotated[
        list[str] | None, Option("--class", help="A class to label. Default: all.")
    ] = None,
    guideline: Annotated[Path | None, Option(help="A text file for annotators to read.")] = None,
    stratify: Annotated[str | None, Option(help="`class`, or an image attribute.")] = None,
    gold: Annotated[int, Option(help="Hidden extra images whose labels are trusted.")] = 0,
    gold_set: Annotated[str | None, Option(help="Those labels. Default: the reference.")] = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Draw a sample of images and deal it out."""
    with Project.open(path) as project:
        session = project.create_session(
            annotators,
            name=name,
            images=images,
            overlap=overlap,
            classes=classes or (),
            guideline=_text_of(guideline) if guideline else "",
            stratify=stratify,
            gold=gold,
            gold_set=gold_set,
            seed=seed,
        )
    if not json:
        say(f"Created session “{session.name}”.")
        say(advise(project.dataset, list(session.classes)).on(len(session.images)))
    _print_status(project, session.name, json)


@command.command()
def packs(
    path: ProjectPath,
    output: Annotated[Path, Option("--output", "-o", help="The folder to write to.")],
    session: SessionName = None,
    annotators: Annotated[
        list[str] | None, Option("--annotator", help="Whose pack. Default: everyone's.")
    ] = None,
    json: Json = False,
) -> None:
    """Write one file per annotator, with the pictures and guideline and nothing else."""
    with Project.open(path) as project, progress_bar() as progress:
        written = project.write_packs(output, session, annotators, progress)
    if json:
        print_json({"packs": {name: str(file) for name, file in written.items()}})
    else:
        print_table(["annotator", "pack"], written.items())


@command.command()
def merge(
    path: ProjectPath,
    returned: Annotated[list[Path], Argument(metavar="PACKS...", help="The returned packs.")],
    overwrite: Annotated[
        bool, Option("--overwrite", help="Let an older or separate copy replace merged work.")
    ] = False,
    json: Json = False,
) -> None:
    """Take in the finished images of returned packs. If one is refused, none is merged."""
    with Project.open(path) as project:
        rehearsal = project.in_memory()
        merges = [rehearsal.merge_pack(pack, overwrite=overwrite) for pack in returned]
        for one in merges:
            if one.edit:
                project.apply(one.edit)
    if json:
        names = "annotator", "version", "taken", "finished", "assigned", "held_back", "message"
        print_json({"merges": [{name: getattr(one, name) for name in names} for one in merges]})
    else:
        say("\n".join(one.message for one in merges))


@command.command()
def status(path: ProjectPath, session: SessionName = None, json: Json = False) -> None:
    """Show how far each annotator is, as of the packs merged."""
    with Project.open(path) as project:
        _print_status(project, session, json)


@command.command()
def delete(path: ProjectPath, name: Annotated[str, Argument(help="The session's name.")]) -> None:
    """Take a session off the list. Labels that were merged stay."""
    with Project.open(path) as project:
        project.delete_session(name)
    say(f"Deleted session “{name}”.")


@command.command()
def consensus(
    path: ProjectPath,
    name: Annotated[str, Option(help="The new label set's name.")] = "consensus",
    session: SessionName = None,
    annotators: Annotators = None,
    majority: Annotated[
        bool, Option("--majority", help="Settle every dispute that is not a tie by majority.")
    ] = False,
    make_reference: Annotated[
        bool, Option("--make-reference", help="Score runs against it from now on.")
    ] = False,
    json: Json = False,
) -> None:
    """Add a label set of what the annotators agree on."""
    with Project.open(path) as project:
        built = project.build_consensus(name, annotators=annotators, session=session)
        if majority:
            project.settle_by_majority(name)
        if make_reference:
            project.make_reference(name)
        labels, still_open = project.dataset.label_set(name).labels, len(project.disputes(name))
    counts = {key: built.source[key] for key in ("agreed", "disputed")}
    if json:
        print_json({"name": name, **counts, "open": still_open, "labels": labels.is_object.sum()})
        return
    say(f"Added “{name}”: {counts['agreed']:,} objects agreed and {counts['disputed']:,} disputed.")
    if still_open:
        say(
            f"Open, and ignored in scoring: {counted(still_open, 'dispute')}. "
            "Settle them in the window, under Agreement ▸ Disputes."
        )


def _print_status(project: Project, name: str | None, json: bool) -> None:
    session, rows = project.session(name), project.session_status(name)
    sizes = {"images": len(session.images), "gold": len(session.gold_images)}
    if json:
        print_json({"session": session.name, **sizes, "annotators": rows})
        return
    say(f"{session.name}: {counted(sizes['images'], 'image')}, {sizes['gold']:,} of them gold")
    print_table(
        ["annotator", "assigned", "finished", "skipped", "boxes", "seconds per image"],
        [[*astuple(row)[:-1], figure(row.median_seconds, 0)] for row in rows],
    )


def _text_of(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        remedy = "Save it as plain text in UTF-8."
        raise InputError("The guideline is not UTF-8 text", file=path, remedy=remedy) from error
