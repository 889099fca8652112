"""Which images and boxes meet a slice's conditions, before any matching."""

import operator
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from detaudit.analysis.categories import MISSING, Categories
from detaudit.analysis.expressions import (
    EVERYTHING,
    Condition,
    Junction,
    Node,
    conditions_in,
    number_in,
    parse,
    slice_error,
)
from detaudit.analysis.quantities import Column, Quantities, Quantity, Scope
from detaudit.boxes.arrays import Ints, Mask
from detaudit.boxes.grouping import as_keys
from detaudit.boxes.kernel import kernel
from detaudit.boxes.tables import ANY_CLASS, BoxTable
from detaudit.exceptions import InputError
from detaudit.wording import listed, natural_key

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_MOST_LISTED = 30


@dataclass(frozen=True)
class Slice:
    name: str
    """The expression as it was typed, or the name that it was saved under."""
    text: str
    root: Node

    @property
    def title(self) -> str:
        """The name, with `weather=""` spelled out."""
        return re.sub(r'(?<!!)=""(?= &|$)', " not given", self.name)

    @property
    def is_everything(self) -> bool:
        return self.root == EVERYTHING

    def within(self, outer: "Slice") -> "Slice":
        """What is in both, still under this name."""
        if outer.is_everything:
            return self
        if self.is_everything:
            return replace(outer, name=self.name)
        text = " & ".join(f"({one.text})" if one._has_choice else one.text for one in (outer, self))
        return Slice(self.name, text, Junction(True, (outer.root, self.root)))

    @property
    def _has_choice(self) -> bool:
        return isinstance(self.root, Junction) and not self.root.needs_all


def parse_slice(text: "str | Slice", saved: Mapping[str, str] | None = None) -> Slice:
    """Read an expression, in which the names of `saved` slices may appear. Empty means all."""
    if isinstance(text, Slice):
        return text
    name = text.strip()
    text = (saved or {}).get(name, name)
    return Slice(name or "all", text or "all", parse(text, saved if text == name else None))


class Membership:
    """A condition that says nothing about a thing, as `size` about an image, lets it in."""

    def __init__(self, slice_: Slice, quantities: Quantities) -> None:
        self.slice, self.quantities = slice_, quantities
        self._quantity = {part: self._resolve(part) for part in conditions_in(slice_.root)}
        self.scopes = {quantity.scope for quantity in self._quantity.values()}
        self.notes: list[str] = []
        self._own = {
            condition: self._test(condition, quantities.column(quantity))
            for condition, quantity in self._quantity.items()
        }

    @cached_property
    def images(self) -> Mask:
        """Among those that the label set covers."""
        return self._within(Scope.IMAGE, self.quantities.label_set.covered.copy())

    @cached_property
    def classes(self) -> Mask:
        return self._within(Scope.CLASS, np.ones(len(self.quantities.dataset.classes), bool))

    @cached_property
    def labels(self) -> Mask:
        """Of every kind, ignore regions too."""
        labels = self.quantities.label_set.labels

        def test(condition: Condition) -> Mask:
            scope, own = self._quantity[condition].scope, self._own[condition]
            if scope is Scope.CLASS:
                mask: Mask = _look_up(own, labels.class_) | (labels.class_ == ANY_CLASS)
                return mask
            return _look_up(own, labels.image) if scope is Scope.IMAGE else own

        return _combine(self.slice.root, test, len(labels))

    def boxes(self, table: BoxTable) -> Mask:
        """For predictions, or any other boxes that lack the labels' attributes."""

        def test(condition: Condition) -> Mask | None:
            quantity = self._quantity[condition]
            if quantity.scope is Scope.LABEL:
                return None
            if quantity.scope is Scope.BOX:
                return self._test(condition, quantity.column(table))
            key = table.image if quantity.scope is Scope.IMAGE else table.class_
            return _look_up(self._own[condition], key)

        return _combine(self.slice.root, test, len(table))

    def _within(self, scope: Scope, possible: Mask) -> Mask:
        def test(condition: Condition) -> Mask | None:
            return self._own[condition] if self._quantity[condition].scope is scope else None

        return possible & _combine(self.slice.root, test, len(possible))

    def _resolve(self, condition: Condition) -> Quantity:
        if quantity := self.quantities.find(condition.name):
            return quantity
        classes = self.quantities.dataset.classes.key_of
        remedy = f"Choose from {listed(self.quantities.names, 60)}."
        if condition.name in classes:
            remedy = f"For the class, write class={condition.name}."
        raise self._error(condition, f"Nothing is called “{condition.name}”", remedy)

    def _test(self, condition: Condition, column: Column) -> Mask:
        if isinstance(column, Categories):
            mask = self._test_values(condition, column).take(column.code)
        elif condition.operator in ("", "~"):
            example = f"Compare it with a number, as in {condition.name}<16."
            raise self._error(condition, f"“{condition.name}” is a number", example)
        elif condition.values == (MISSING,):
            mask = np.isnan(column)
        else:
            compare = _ORDERINGS.get(condition.operator, operator.eq)
            mask = _any(compare(column, number) for number in self._numbers(condition))
        return ~mask if condition.negated else mask

    def _test_values(self, condition: Condition, column: Categories) -> Mask:
        is_class = self._quantity[condition].scope is Scope.CLASS
        if condition.operator == "~":
            return _any(map(column.matching, condition.values))
        if condition.operator == "=":
            return _any(self._equal(condition, column, value) for value in condition.values)
        if is_class or (column.present.any() and np.isnan(column.numbers).all()):
            remedy = f"Use = with one of {_values_of(column)}."
            raise self._error(condition, f"“{condition.name}” holds text", remedy)
        if not condition.operator:
            return column.is_set
        mask: Mask = _ORDERINGS[condition.operator](column.numbers, *self._numbers(condition))
        return mask

    def _equal(self, condition: Condition, column: Categories, value: str) -> Mask:
        mask = column.equal_to(value)
        if mask.any():
            return mask
        if self._quantity[condition].scope is Scope.CLASS:
            remedy = f"Choose from {_values_of(column)}."
            raise self._error(condition, f"There is no class “{value}”", remedy)
        self.notes.append(f"{condition.name} is never “{value}”: it is {_values_of(column)}.")
        return mask

    def _numbers(self, condition: Condition) -> list[float]:
        numbers = []
        for value in condition.values:
            if (number := number_in(value)) is None:
                remedy = f"Compare {condition.name} with a number."
                raise self._error(condition, f"“{value}” is not a number", remedy)
            numbers.append(number)
        return numbers

    def _error(self, condition: Condition, cause: str, remedy: str) -> InputError:
        return slice_error(self.slice.text, condition.position, cause, remedy)


def _values_of(column: Categories) -> str:
    values = sorted(filter(None, column.values), key=natural_key)
    return listed(values, _MOST_LISTED) or "always empty"


def _any(masks: Iterable[Mask]) -> Mask:
    return reduce(operator.or_, masks)


def _combine(node: Node, test: Callable[[Condition], Mask | None], count: int) -> Mask:
    if isinstance(node, Condition):
        mask = test(node)
        return np.ones(count, bool) if mask is None else mask
    if not node.parts:
        return np.full(count, node.needs_all)
    join = operator.and_ if node.needs_all else operator.or_
    return reduce(join, (_combine(part, test, count) for part in node.parts))


def _look_up(mask: Mask, key: Ints) -> Mask:
    """`mask[key]`, without NumPy's widening of the keys. Key -1 gives False."""
    return _gather(np.concatenate([[False], mask]), as_keys(key))


@kernel
def _gather(shifted_mask: Mask, key: Ints) -> Mask:
    gathered = np.empty(len(key), np.bool_)
    for row in range(len(key)):
        gathered[row] = shifted_mask[np.uint32(key[row] + 1)]
    return gathered
