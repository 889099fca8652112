"""Blind labelling sessions, and the consensus that comes of them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from detaudit.api.importing import ImportMethods, PathName
from detaudit.boxes.dataset import Classes, LabelSet
from detaudit.editing.set_edits import add_label_set, choose_reference
from detaudit.exceptions import InputError
from detaudit.progress import Progress, silent

if TYPE_CHECKING:
    from detaudit.agreement.adjudication import Dispute
    from detaudit.agreement.merging import Merge
    from detaudit.agreement.session import AnnotatorStatus, Session


class SessionMethods(ImportMethods):
    def create_session(self, annotators: Sequence[str], **plan: Any) -> "Session":
        """Draw a sample and deal it out. Classes that the project lacks are added to it.

        `plan` holds fields of `agreement.planning.Plan`: `name`, `images`, `overlap`, `classes`,
        `guideline`, `stratify`, `gold`, `gold_set` and `seed`.
        """
        from detaudit.agreement.planning import Plan, draw_session
        from detaudit.agreement.session import SESSIONS, with_session

        wanted, dataset = Plan(annotators=annotators, **plan), self.dataset
        known = dataset.classes
        if new := [name for name in dict.fromkeys(wanted.classes) if name not in known.key_of]:
            dataset = replace(dataset, classes=_appended(known, new))
        session = draw_session(dataset, wanted, self.sessions())
        if new:
            self.extend(dataset)
        self.remember(SESSIONS, with_session(self.snapshot, session))
        return session

    def delete_session(self, name: str) -> None:
        """One edit. Merged labels stay, and packs that are still out can still be merged."""
        from detaudit.agreement.session import delete_session

        self.apply(delete_session(self.snapshot, self.session(name)))

    def sessions(self) -> list["Session"]:
        from detaudit.agreement.session import sessions_of

        return sessions_of(self.snapshot)

    def session(self, name: str | None = None) -> "Session":
        """The named session, by default the latest."""
        from detaudit.agreement.session import find_session

        return find_session(self.snapshot, name)

    def session_status(self, session: str | None = None) -> list["AnnotatorStatus"]:
        from detaudit.agreement.session import status_of

        return status_of(self.snapshot, self.session(session))

    def write_packs(
        self,
        folder: PathName,
        session: str | None = None,
        annotators: Sequence[str] | None = None,
        progress: Progress = silent,
    ) -> dict[str, Path]:
        """Write one file per annotator (by default all), and say where each is."""
        from detaudit.agreement.pack import pack_snapshot
        from detaudit.store.packs import pack_names, write_packs

        chosen = self.session(session)
        packs = {
            name: pack_snapshot(self.dataset, chosen, name)
            for name in annotators or chosen.annotators
        }
        files = pack_names(chosen.name, chosen.annotators)
        paths = {name: Path(folder, files[name]) for name in packs}
        write_packs({paths[name]: pack for name, pack in packs.items()}, progress)
        return paths

    def merge_pack(
        self, path: PathName, *, overwrite: bool = False, progress: Progress = silent
    ) -> "Merge":
        """Take in a returned pack's finished images, as one edit. `.message` says what happened.

        An older or separate copy never replaces merged work, unless `overwrite`.
        """
        from detaudit.agreement.merging import plan_merge
        from detaudit.store.packs import read_pack

        merge = plan_merge(self.snapshot, read_pack(Path(path), progress), overwrite=overwrite)
        if merge.edit:
            self.apply(merge.edit)
        return merge

    def annotators(
        self, names: Sequence[str] | None = None, session: str | None = None
    ) -> list[LabelSet]:
        """The label sets to compare: those named, a session's, or else every annotator's."""
        from detaudit.agreement.panel import choose_raters

        if session is not None and not names:
            names = [one.name for one in self.session(session).label_sets(self.dataset)]
            if not names:
                raise InputError(f"No pack of session “{session}” has been merged yet")
        return choose_raters(self.dataset, names)

    def build_consensus(
        self,
        name: str = "consensus",
        *,
        annotators: Sequence[str] | None = None,
        session: str | None = None,
    ) -> LabelSet:
        """Add a label set of what annotators agree on. Disputes are ignored until settled."""
        from detaudit.agreement.consensus import build_consensus

        consensus = build_consensus(self.dataset, self.annotators(annotators, session), name)
        self.apply(add_label_set(self.dataset, consensus))
        return consensus

    def disputes(self, consensus: str = "consensus") -> list["Dispute"]:
        """Those that are still open."""
        from detaudit.agreement.adjudication import dispute_of, open_ids

        label_set = self.dataset.label_set(consensus)
        return [dispute_of(self.dataset, label_set, key) for key in open_ids(label_set).tolist()]

    def settle(
        self,
        dispute: "Dispute",
        *,
        take: str | None = None,
        box: ArrayLike | None = None,
        class_: str | None = None,
    ) -> None:
        """Accept the object: as the annotator `take` drew it, with a new `box`, or the median."""
        from detaudit.agreement.adjudication import accept

        chosen = dispute if take is None else dispute.offer_of(take)
        classes = self.dataset.classes.key_of
        if class_ is not None and class_ not in classes:
            raise InputError(f"There is no class named {class_!r}")
        key = chosen.class_ if class_ is None else classes[class_]
        how = "a new box" if box is not None else f"the box of {take}" if take else "the median"
        consensus = self.dataset.label_set(dispute.label_set)
        self.apply(accept(consensus, dispute, chosen.box if box is None else box, key, how))

    def reject(self, dispute: "Dispute") -> None:
        """Decide that there is no such object."""
        from detaudit.agreement.adjudication import reject

        self.apply(reject(self.dataset.label_set(dispute.label_set), dispute))

    def settle_by_majority(self, consensus: str = "consensus") -> None:
        """Settle every open dispute that is not a tie."""
        from detaudit.agreement.adjudication import follow_majority

        if edit := follow_majority(self.dataset, self.dataset.label_set(consensus)):
            self.apply(edit)

    def make_reference(self, label_set: str) -> None:
        self.apply(choose_reference(self.dataset, label_set))


def _appended(classes: Classes, names: Sequence[str]) -> Classes:
    nothing, keys = (None,) * len(names), np.arange(len(names), dtype=np.int32) + len(classes)
    return Classes(
        (*classes.name, *names),
        (*classes.source_id, *nothing),
        (*classes.extra, *nothing),
        np.r_[classes.merged_into, keys],
    )
