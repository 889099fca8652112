"""The tables of a project file. A change here needs a migration and a new `VERSION`."""

from sqlalchemy import (
    Boolean,
    Column,
    Float,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

APPLICATION_ID = int.from_bytes(b"dAud")
VERSION = "0001"

metadata = MetaData()

# `details` and `source` hold JSON.

project = Table(
    "project",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("revision", Integer, nullable=False),  # rises with every write
    Column("reference", Text),
    Column("folder", Text),  # where the file was when the picture paths were written
)

images = Table(
    "images",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("path", Text, nullable=False),
    Column("width", Float, nullable=False),
    Column("height", Float, nullable=False),
    Column("file", Text),  # relative to the project
    Column("details", Text, nullable=False),
)

pictures = Table(
    "pictures",
    metadata,
    Column("image", Integer, ForeignKey("images.id"), primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

classes = Table(
    "classes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("merged_into", Integer, nullable=False),
    Column("details", Text, nullable=False),
)

label_sets = Table(
    "label_sets",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("position", Integer, nullable=False),
    Column("issued_ids", Integer, nullable=False),
    Column("covered", LargeBinary, nullable=False),  # one bit per image
    Column("federation", LargeBinary),
    Column("source", Text, nullable=False),
)

labels = Table(
    "labels",
    metadata,
    Column("label_set", Integer, ForeignKey("label_sets.id"), primary_key=True),
    Column("id", Integer, primary_key=True),
    Column("image", Integer, nullable=False),
    Column("class", Integer, nullable=False),
    Column("kind", Integer, nullable=False),
    *(Column(name, Float) for name in ("x", "y", "w", "h", "area")),  # NULL is not-a-number
    Column("details", Text, nullable=False),
    sqlite_with_rowid=False,
)

runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("position", Integer, nullable=False),
    Column("scored", Boolean, nullable=False),
    Column("source", Text, nullable=False),
)

run_chunks = Table(
    "run_chunks",
    metadata,
    Column("run", Integer, ForeignKey("runs.id"), primary_key=True),
    Column("number", Integer, primary_key=True),
    *(Column(name, LargeBinary, nullable=False) for name in ("image", "class", "box", "score")),
)

edits = Table(
    "edits",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("description", Text, nullable=False),
    Column("author", Text, nullable=False),
    Column("time", Text, nullable=False),
    Column("image", Integer),
    Column("state", Text, nullable=False),
)

edit_changes = Table(
    "edit_changes",
    metadata,
    Column("edit", Integer, ForeignKey("edits.number"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),  # the edit's changes, cut into pieces
)

verdicts = Table(
    "verdicts",
    metadata,
    Column("run", Text, primary_key=True),
    Column("label_set", Text, primary_key=True),
    Column("is_miss", Boolean, primary_key=True),
    Column("id", Integer, primary_key=True),
    Column("details", Text, nullable=False),
)

marks = Table(
    "marks",
    metadata,
    Column("label_set", Text, primary_key=True),
    Column("image", Integer, primary_key=True),
    Column("details", Text, nullable=False),
)

documents = Table(
    "documents",
    metadata,
    Column("name", Text, primary_key=True),
    Column("details", Text, nullable=False),
)
