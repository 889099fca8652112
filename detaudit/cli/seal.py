"""`detaudit seal`."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option, Typer

from detaudit.acceptance.ledger import reuse_text
from detaudit.acceptance.seal import describe_seal
from detaudit.acceptance.tables import seal_uses
from detaudit.acceptance.verification import Verification
from detaudit.cli.options import Json, Reference, Seed, SourceOptions, with_option_groups
from detaudit.cli.output import print_json, print_table, progress_bar, say
from detaudit.exceptions import InputError
from detaudit.wording import counted

SealFile = Annotated[Path | None, Option(help="A seal's manifest. Default: the project's seal.")]

command = Typer(help="Seal a test set, and check that it has not changed.", no_args_is_help=True)


@command.command()
@with_option_groups
def create(
    sources: SourceOptions,
    output: Annotated[Path | None, Option("--output", "-o", help="The manifest to write.")] = None,
    open_share: Annotated[
        float, Option(help="The share of the set, in whole clips, that is open and never scored.")
    ] = 0.0,
    seed: Seed = 0,
    reference: Reference = None,
    replace: Annotated[bool, Option("--replace", help="Replace an earlier seal.")] = False,
    json: Json = False,
) -> None:
    """Hash the pictures and labels, and print the digest to put in the contract."""
    if output:
        sources.protect(output)
    with sources.open() as project:
        if output is None and project.path is None:
            raise InputError("The manifest has nowhere to go", remedy="Name a file with -o.")
        if not replace and ((project.sealed and project.path) or (output and output.exists())):
            taken = output if output and output.exists() else None
            cause = "This file exists already" if taken else "The project is sealed already"
            raise InputError(
                cause, file=taken or project.path, remedy="Add --replace to replace it."
            )
        with progress_bar() as progress:
            seal = project.seal(
                output, label_set=reference, open_share=open_share, seed=seed, progress=progress
            )
    if json:
        opened = [image.name for image in seal.images if image.open]
        print_json({"digest": seal.digest, "seed": seal.seed, **seal.counts, "open": opened})
    else:
        say(f"{seal.digest}\n{describe_seal(seal)}")


@command.command()
@with_option_groups
def verify(
    sources: SourceOptions,
    seal: SealFile = None,
    digest: Annotated[str | None, Option(help="The digest in the contract.")] = None,
    reference: Reference = None,
    json: Json = False,
) -> None:
    """Name every picture and label that has changed. Exits 0 only if none has."""
    with sources.open() as project, progress_bar() as progress:
        verification = project.verify(seal, label_set=reference, progress=progress)
        uses = project.seal_uses(verification.seal.digest, seal)
    agreed = digest is None or digest.strip().lower() == verification.seal.digest
    intact = agreed and verification.intact
    if json:
        print_json(verification.summary() | {"intact": intact, "uses": uses})
    elif not agreed:
        say(f"This is another seal: its digest is {verification.seal.digest}.")
    else:
        changes = counted(len(verification.differences), "change")
        say(f"Intact: {verification.seal.digest}" if intact else f"Broken: {changes}.")
        print_differences(verification)
        say(describe_seal(verification.seal))
        if uses:
            say(f"\n{reuse_text(uses)}")
            print_table(*seal_uses(uses))
    raise Exit(0 if intact else 1)


@command.command()
@with_option_groups
def sample(
    sources: SourceOptions,
    output: Annotated[Path, Option("--output", "-o", help="A new folder.")],
    seal: SealFile = None,
    reference: Reference = None,
) -> None:
    """Write the open sample's pictures and COCO labels, to hand to whoever builds the model."""
    with sources.open() as project, progress_bar() as progress:
        count = project.write_open_sample(output, seal, label_set=reference, progress=progress)
    say(f"Wrote {counted(count, 'image')} to {output}.")


def print_differences(verification: Verification) -> None:
    for difference in verification.differences:
        say(f"  {difference.text}")
