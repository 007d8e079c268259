"""Random small models, and their answers by listing every outcome.

Nothing here calls the engine: laws are written out again, and expressions are evaluated by SymPy.
"""

import os
from collections import defaultdict
from itertools import product

import sympy as sp
from sympy import Rational as R

import exactest as ex
from exactest.model.graph import Names

MOST_OUTCOMES = 60


def seeds(quick):
    """The seeds of a property test. EXACTEST_SEEDS=START:STOP runs others than the quick share."""
    return range(*map(int, os.environ.get("EXACTEST_SEEDS", f"0:{quick}").split(":")))


class Undefined(Exception):
    """An expression has no real value on an outcome of positive probability."""


class World:
    """Every outcome of a model, as (values, probability), with its parameters given values."""

    def __init__(self, random, symbolic=False):
        self.random, self.variables = random, []
        self.outcomes = [({}, sp.S.One)]
        self.parameters = {}
        if symbolic:
            self.parameters[sp.Symbol("p", positive=True)] = R(random.randint(1, 6), 7)
            self.parameters[sp.Symbol("a", real=True)] = R(random.randint(-4, 6), 2)
        for number in range(random.randint(1, 5)):
            if len(self.outcomes) * 3 <= MOST_OUTCOMES:
                random.choice(_BUILDERS)(self, f"V{number}")

    def value(self, expr, values):
        try:
            found = sp.sympify(expr).xreplace({**values, **self.parameters})
        except (TypeError, ZeroDivisionError):
            raise Undefined from None
        if isinstance(found, sp.Expr) and not found.is_real:
            raise Undefined
        return found

    def add(self, variables, table):
        """New variables, whose rows and probabilities `table` gives from a way to evaluate."""
        merged = defaultdict(lambda: sp.S.Zero)
        for place, (values, chance) in enumerate(self.outcomes):
            for row, mass in table(lambda expr, values=values: self.value(expr, values)):
                merged[place, tuple(map(sp.sympify, row))] += chance * mass
        self.outcomes = [
            ({**self.outcomes[place][0], **dict(zip(variables, row, strict=True))}, chance)
            for (place, row), chance in merged.items()
            if chance != 0
        ]
        self.variables += variables

    def event(self, depth=1):
        random = self.random
        if depth and random.random() < 0.3:
            return random.choice([sp.And, sp.Or])(self.event(depth - 1), self.event(depth - 1))
        right = self.constant() if random.random() < 0.7 else self.polynomial()
        return random.choice([sp.Gt, sp.Ge, sp.Le, sp.Eq, sp.Ne])(self.polynomial(), right)

    def constant(self):
        symbols = [symbol for symbol in self.parameters if symbol.name == "a"]
        return self.random.choice([*map(sp.S, range(-1, 4)), R(1, 2), R(3, 2), *symbols])

    def polynomial(self):
        random = self.random
        terms = (
            random.choice([1, 1, 1, -1, 2, R(1, 2)]) * sp.Mul(*random.choices(self.variables, k=k))
            for k in random.choices([1, 1, 1, 2], k=random.choice([1, 1, 2, 3, 5]))
        )
        return sp.Add(*terms)

    def expression(self, depth=2, total=False):
        """A function of the variables; unless `total`, it may have a pole."""
        random = self.random
        if not depth or random.random() < 0.35:
            return self.polynomial()
        first, second = (self.expression(depth - 1, total) for _ in range(2))
        variable = random.choice(self.variables)
        options = [
            lambda: first + second + self.constant(),
            lambda: first * second,
            lambda: first**2,
            lambda: sp.Abs(first),
            lambda: random.choice([sp.Max, sp.Min])(self.polynomial(), variable, self.constant()),
            lambda: ex.indicator(self.event()) * first,
            lambda: sp.Piecewise((first, self.event()), (second, True)),
            lambda: sp.floor(variable / 2) + sp.sign(self.polynomial()),
            lambda: 1 / (1 + variable**2),
            lambda: 2 ** sp.floor(variable),
        ]
        try:
            return random.choice(options + [lambda: second / (variable - 1)] * (not total))()
        except RecursionError:  # SymPy cannot build some Piecewise expressions.
            return first

    def chance(self):
        """An expression that is surely a probability."""
        options = [R(1, 2), R(1, 3), R(3, 4), sp.S.Zero, sp.S.One]
        options += [symbol for symbol in self.parameters if symbol.name == "p"] * 3
        first, second = self.random.choices(options, k=2)
        if not self.variables or self.random.random() < 0.3:
            return first
        if self.random.random() < 0.3:
            return 1 / (1 + self.random.choice(self.variables) ** 2)
        return sp.Piecewise((first, self.random.choice(self.variables) > 1), (second, True))

    def count(self):
        """An expression that is surely 0, 1 or 2."""
        numeric = [each for each in self.variables if "a" not in Names([each]).symbols]
        if not numeric or self.random.random() < 0.4:
            return sp.S(self.random.randint(0, 2))
        return sp.Min(sp.Abs(sp.floor(self.random.choice(numeric))), 2)

    def given(self, event):
        """The outcomes given an event; none if it is impossible."""
        kept = [(values, chance) for values, chance in self.outcomes if self.value(event, values)]
        total = sum(chance for _, chance in kept)
        return [(values, chance / total) for values, chance in kept]

    def mean(self, expr, outcomes):
        return sp.Add(*(chance * self.value(expr, values) for values, chance in outcomes))

    def groups(self, exprs, outcomes):
        """For each joint value of some expressions, the outcomes given it, and its probability."""
        found = defaultdict(list)
        for values, chance in outcomes:
            found[tuple(self.value(expr, values) for expr in exprs)].append((values, chance))
        totals = {key: sum(chance for _, chance in rows) for key, rows in found.items()}
        return {k: ([(v, c / totals[k]) for v, c in rows], totals[k]) for k, rows in found.items()}

    def projection(self, target, terms, outcomes):
        """The nearest point of a span, on each outcome, by Gram-Schmidt on lists of values."""

        def inner(left, right):
            return sum(
                a * b * chance for a, b, (_, chance) in zip(left, right, outcomes, strict=True)
            )

        def without(vector, basis):
            for axis in basis:
                share = inner(vector, axis) / inner(axis, axis)
                vector = [mine - share * theirs for mine, theirs in zip(vector, axis, strict=True)]
            return vector

        basis = []
        for term in terms:
            rest = without([self.value(term, values) for values, _ in outcomes], basis)
            basis += [rest] * any(rest)
        whole = [self.value(target, values) for values, _ in outcomes]
        return [a - b for a, b in zip(whole, without(whole, basis), strict=True)]


def _binomial(n, p):
    return [((k,), sp.binomial(n, k) * p**k * (1 - p) ** (n - k)) for k in range(n + 1)]


def _die(world, name):
    sides = world.count() + 1
    world.add(
        [ex.Die(name, sides)], lambda at: [((k + 1,), 1 / at(sides)) for k in range(at(sides))]
    )


def _range(world, name):
    low = -world.count()
    rows = lambda at: [((k,), 1 / (2 - at(low))) for k in range(at(low), 2)]  # noqa: E731
    world.add([ex.DiscreteUniform(name, low, 1)], rows)


def _trials(world, name):
    n, p = world.count(), world.chance()
    world.add([ex.Binomial(name, n, p)], lambda at: _binomial(at(n), at(p)))


def _copies(world, name):
    p = world.chance()
    for copy in ex.iid(name, ex.Bernoulli(name, p), 2 if len(world.outcomes) > 4 else 4):
        world.add([copy], lambda at: _binomial(1, at(p)))


def _urn(world, name):
    marked, draws = world.count(), world.count()

    def rows(at):
        m, d = at(marked), at(draws)
        return [
            ((k,), sp.binomial(m, k) * sp.binomial(3 - m, d - k) / sp.binomial(3, d))
            for k in range(d + 1)
        ]

    world.add([ex.Hypergeometric(name, 3, marked, draws)], rows)


def _listed(world, name):
    options = [world.constant() for _ in range(3)] + world.variables[-1:]
    values = world.random.choices(options, k=3)
    world.add([ex.Finite(name, values)], lambda at: [((at(value),), R(1, 3)) for value in values])


def _table(world, name):
    p = world.chance()
    table = {(0, 1): p / 2, (2, world.constant()): p / 2, (1, 1): 1 - p, (5, 5): 0}
    rows = lambda at: [(tuple(map(at, row)), at(mass)) for row, mass in table.items()]  # noqa: E731
    world.add(list(ex.joint(f"{name}x {name}y", table)), rows)


def _cells(world, name):
    n, p = world.count(), world.chance()
    chances = [p / 2, p / 2, 1 - p]

    def rows(at):
        for picks in product(range(3), repeat=int(at(n))):
            yield tuple(map(picks.count, range(3))), sp.Mul(*(at(chances[pick]) for pick in picks))

    world.add(list(ex.multinomial(f"{name}x {name}y {name}z", n, chances)), rows)


def _random_sum(world, name):
    count, p = world.count(), world.chance()
    masses = {-1: p, world.random.choice([0, 2, R(1, 2)]): 1 - p}

    def rows(at):
        for picks in product(masses, repeat=int(at(count))):
            yield (sum(picks),), sp.Mul(*(at(masses[pick]) for pick in picks))

    world.add([ex.iid_sum(name, ex.Finite(name, masses), count)], rows)


def _space(world, name):
    space, first, second = (
        ex.OutcomeSpace(name, range(4)),
        (lambda w: w % 2),
        (lambda w: w * w // 3),
    )
    variables = [space.variable(f"{name}x", first), space.variable(f"{name}y", second)]
    world.add(variables, lambda at: [((first(w), second(w)), R(1, 4)) for w in range(4)])


def _named(world, name):
    if not world.variables:
        return _die(world, name)
    if world.random.random() < 0.3:
        terms = world.random.choices(world.variables, k=3)
        return world.add([ex.largest(name, terms)], lambda at: [((max(map(at, terms)),), 1)])
    expr = world.expression(1, total=True)
    return world.add([ex.define(name, expr)], lambda at: [((at(expr),), 1)])


_BUILDERS = [
    _die,
    _range,
    _trials,
    _trials,
    _copies,
    _urn,
    _listed,
    _table,
    _cells,
    _random_sum,
    _space,
    _named,
]
