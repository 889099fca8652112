"""How well annotators agree, and what that leaves for a perfect detector to score."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from detaudit.api.scoring import settings_from
from detaudit.api.sessions import SessionMethods
from detaudit.boxes.dataset import LabelSet
from detaudit.evaluation.settings import Settings
from detaudit.exceptions import InputError

if TYPE_CHECKING:
    from detaudit.agreement.ceiling import Ceiling
    from detaudit.agreement.session import Session
    from detaudit.agreement.study import Agreement
    from detaudit.analysis.slices import Slice

ASSUMED_NOISE = "assumed_noise_px"
"""The project document that holds the edge noise which the user set."""
SETS_ARE_INDEPENDENT = "label_sets_are_independent"
"""True once the user says so. Sets without an annotator may be versions of one another."""


class AgreementMethods(SessionMethods):
    def agree(
        self,
        settings: Settings | None = None,
        *,
        annotators: Sequence[str] | None = None,
        session: str | None = None,
        run: str | None = None,
        gold: str | None = None,
        within: str = "",
        bootstrap: int = 1000,
        seed: int = 0,
        **options: Any,
    ) -> "Agreement":
        """Compare label sets: by default those of annotators, or else all of them.

        `run` places a run beside them, at the score threshold in force. `gold` names trusted
        labels to hold each annotator against; a session's gold images need no naming. `within`
        is a slice; an object is in it if any annotator's box of it is.
        """
        from detaudit.agreement.narrowing import Narrowing
        from detaudit.agreement.panel import choose_raters
        from detaudit.agreement.study import Agreement, run_as_rater

        settings, dataset = settings_from(settings, options), self.dataset
        raters = self.annotators(annotators, session)
        trusted = None if gold is None else dataset.label_set(gold)
        if trusted in raters:
            others = [one.name for one in raters if one is not trusted]
            raters = choose_raters(dataset, others)
        beside = None if run is None else run_as_rater(self.evaluate(settings, run=run))
        if origin := self._session_behind(raters):
            trusted = origin.restrict(dataset, trusted) if trusted else origin.gold(dataset)
            beside = beside and origin.restrict(dataset, beside)
        if within:
            part = Narrowing(dataset, raters, self._slice_named(within))
            raters = part.annotators
            trusted, beside = trusted and part.beside(trusted), beside and part.beside(beside)
        return Agreement(
            dataset,
            raters,
            settings.match_iou,
            run=beside,
            gold=trusted,
            resamples=bootstrap,
            seed=seed,
        )

    def ceiling(
        self,
        noise_px: float | None = None,
        settings: Settings | None = None,
        *,
        label_set: str | None = None,
        annotators: Sequence[str] | None = None,
        within: str = "",
        seed: int = 0,
        **options: Any,
    ) -> "Ceiling":
        """What a perfect detector would score against a label set, by default the reference.

        With `noise_px`, each edge of a label is taken to be off by up to so many pixels.
        Without, the noise is measured from the annotators. `within` is a slice.
        """
        from detaudit.agreement.carrying import measured_noise
        from detaudit.agreement.ceiling import Ceiling
        from detaudit.agreement.noise import EdgeNoise, Noise
        from detaudit.analysis.slices import members_of

        dataset, rule = self.dataset, settings_from(settings, options).rules.area_rule
        scored = dataset.label_set(label_set)
        if seed < 0:
            raise InputError(f"A seed cannot be negative, as {seed} is")
        noise: Noise
        if noise_px is not None:
            noise, basis = EdgeNoise(noise_px), f"assuming edges off by up to {noise_px:g} px"
        elif len(dataset.label_sets) < 2:
            remedy = "Assume one with --noise-px, or add a second annotator's labels."
            raise InputError("One label set cannot show its own noise", remedy=remedy)
        else:
            noise, basis = measured_noise(dataset, self.annotators(annotators), scored)
        measured = noise_px is None
        whole = Ceiling(dataset, scored, noise, basis, measured=measured, seed=seed, area_rule=rule)
        if not within:
            return whole
        return whole.within(
            members_of(dataset, self._slice_named(within), label_set=label_set).labels
        )

    def ceiling_in_force(
        self, settings: Settings | None = None, *, label_set: str | None = None
    ) -> "Ceiling | None":
        """Measured if annotators overlap; otherwise from the noise that the user set, if any."""
        from detaudit.agreement.panel import annotator_sets

        self.dataset.label_set(label_set)
        if len(annotator_sets(self.dataset)) >= 2 or self.recall(SETS_ARE_INDEPENDENT):
            with suppress(InputError):  # they may have no object in common yet
                return self.ceiling(None, settings, label_set=label_set)
        assumed = self.recall(ASSUMED_NOISE)
        return None if assumed is None else self.ceiling(assumed, settings, label_set=label_set)

    def _slice_named(self, expression: str) -> "Slice":
        from detaudit.analysis.slices import SAVED_SLICES, parse_slice

        return parse_slice(expression, self.recall(SAVED_SLICES))

    def _session_behind(self, raters: Sequence[LabelSet]) -> "Session | None":
        """The latest session that any of them worked in."""
        ids = {rater.source.get("session") for rater in raters}
        return next((one for one in reversed(self.sessions()) if one.id in ids), None)
