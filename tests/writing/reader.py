"""Reads a display's LaTeX as a referee would, and evaluates it. It shares no code with the package.

A formula becomes a function of a scope: a dictionary of the values at hand.
"""

import operator
import re
from collections import deque
from math import isqrt, prod

import mpmath

mp = mpmath.mp.clone()
mp.dps = 60

NAME = r"(?:\\(?:bar|hat)\{\\?\w+\}|\\[a-z]+|[A-Za-z])(?:_\{[^{}]*\})?"
TOKEN = re.compile(rf"\d+(?:\.\d+)?|{NAME}|\S")
SPACING = re.compile(r"\\(?:left|right|bigg?[lr]|cdot|,)|&")
ENDS_A_TERM = {"+", "-", ")", "]", "}", ",", ""}
SIGNS = {"+": lambda term: term, "-": operator.neg}
COMPARISONS = {"=": operator.eq, r"\ge": operator.ge, "<": operator.lt}


class Reading:
    """The equations of a text. The first for a name defines it, and a later one is `stated`."""

    def __init__(self, text):
        self.definitions, self.stated, self._formulas = {}, {}, {}
        for body in re.findall(r"\\begin\{align\*\}\n(.*?)[.,]\n\\end", text, flags=re.DOTALL):
            joined = re.sub(r" \\\\\*?\n&\\quad", "", body)
            for equation in re.split(r", \\\\\n|, \\quad ", joined):
                equation, _, condition = SPACING.sub(" ", equation).partition(r"\quad \text{if }")
                name, right = map(str.strip, re.split(r"=|\\approx", equation, maxsplit=1))
                is_new = name not in self.definitions or condition
                template = re.sub(r"_\{\d+\}", "_{b}", name)
                if is_new and (template == name or template not in self.definitions):
                    self.definitions.setdefault(name, []).append((right, condition))
                else:
                    self.stated[name] = right

    def value(self, name, p, order=0):
        """Evaluate a formula in a problem, with each O(x) as `order` times x."""
        decays = [mp.mpf(repr(decay)) for decay in p.weight_decays]
        scope = {"L": mp.mpf(p.L), "K": mp.mpf(p.K), "n": mp.mpf(p.N) / p.K, "O": order}
        scope["r"] = mp.mpf((1 + isqrt(8 * p.K + 1)) // 2)
        scope[r"\lambda_{H}"] = mp.mpf(repr(p.feature_decay))
        scope[r"\lambda_{W}"] = mp.root(mp.fprod(decays), p.L)
        return self._parsed(name)(scope | {"known": {}})

    def _parsed(self, text):
        if text not in self._formulas:
            tokens = deque([*TOKEN.findall(text), ""])
            self._formulas[text] = self._sum(tokens)
            assert list(tokens) == [""], text
        return self._formulas[text]

    def _right_side(self, name, scope):
        for right, condition in self.definitions[name]:
            if not condition:
                return right
            left, relation, bound = condition.split()
            if COMPARISONS[relation](self._parsed(left)(scope), self._parsed(bound)(scope)):
                return right
        raise AssertionError(f"no case of {name} holds")

    def _list(self, name, scope):
        if name not in scope["known"]:
            entries = self._right_side(name, scope)[1:-1]
            ones = [1] * 100 if r"\dots" in entries else None
            scope["known"][name] = ones or [self._parsed(x)(scope) for x in entries.split(",")]
        return scope["known"][name]

    def _named(self, name, scope):
        if name in scope:
            return scope[name]
        name = name.replace("_{b", f"_{{{scope.get('b')}")
        if name.endswith("i}"):
            return self._list(name.replace("_{i}", "").replace(",i", ""), scope)[scope["i"]]
        if name not in scope["known"]:
            defined = name
            if name not in self.definitions:
                stem, block = re.fullmatch(r"(.*)_\{(\d+)\}", name).groups()
                defined, scope = stem + "_{b}", scope | {"b": block}
            scope["known"][name] = self._parsed(self._right_side(defined, scope))(scope)
        return scope["known"][name]

    def _sum(self, tokens):
        terms = []
        while not terms or tokens[0] in ("+", "-"):
            sign = tokens.popleft() if tokens[0] in ("+", "-") else "+"
            terms.append((SIGNS[sign], self._term(tokens)))
        return lambda scope: sum(sign(term(scope)) for sign, term in terms)

    def _term(self, tokens):
        factors = []
        while tokens[0] not in ENDS_A_TERM:
            if tokens[0] == "/":
                tokens.popleft()
                factors.append(lambda scope, below=self._power(tokens): 1 / below(scope))  # noqa: B008
                assert tokens[0] in ENDS_A_TERM, "a/bc has two readings"
            else:
                factors.append(self._power(tokens))
        return lambda scope: prod(factor(scope) for factor in factors)

    def _power(self, tokens):
        base = self._atom(tokens)
        if tokens[0] != "^":
            return base
        tokens.popleft()
        exponent = self._atom(tokens)
        return lambda scope: base(scope) ** exponent(scope)

    def _atom(self, tokens):
        token = tokens.popleft()
        if token in "([{":
            inside = self._sum(tokens)
            assert token + tokens.popleft() in ("()", "[]", "{}")
            return inside
        if token[0].isdigit() or token in ("e", r"\infty"):
            number = {"e": mp.e, r"\infty": mp.inf}.get(token) or mp.mpf(token)
            return lambda scope: number
        if token == r"\frac":
            above, below = self._atom(tokens), self._atom(tokens)
            return lambda scope: above(scope) / below(scope)
        if token in (r"\sqrt", r"\log", "O") or self._function(token):
            argument = self._atom(tokens)
            return lambda scope: self._applied(token, argument(scope), scope)
        if token == r"\sum_{i}":
            term = self._term(tokens)
            return lambda scope: sum(term(scope | {"i": i}) for i in range(self._length(scope)))
        if token.startswith((r"\min", r"\max", r"\sup")):
            body, variable = self._term(tokens), token[len(r"\min_{")]
            return lambda scope: _extremum(token, lambda size: body(scope | {variable: size}))
        return lambda scope: self._named(token, scope)

    def _length(self, scope):
        if "b" in scope:
            return len(self._list(f"s_{{{scope['b']}}}", scope))
        return len(self._list(next(name for name in "swm" if name in self.definitions), scope))

    def _function(self, letter):
        """The left side, such as g(x), that defines a function of this name."""
        return next((name for name in self.definitions if name.startswith(f"{letter}(")), None)

    def _applied(self, function, argument, scope):
        if name := self._function(function):
            scope = scope | {name[-2]: argument}
            return self._parsed(self._right_side(name, scope))(scope)
        if function == "O":
            return scope["O"] * argument
        return {r"\sqrt": mp.sqrt, r"\log": mp.log}[function](argument)


def _extremum(name, function):
    """Scan the logarithm of the scale, and search each dip by golden sections."""
    sign = 1 if name.startswith(r"\min") else -1

    def height(log_size):
        return sign * function(mp.exp(log_size))

    grid = [mp.mpf(step) for step in range(-16, 22)]
    heights = [height(point) for point in grid]
    best = function(mp.zero) if sign > 0 else height(mp.mpf(-60))
    for i in range(1, len(grid) - 1):
        if heights[i - 1] > heights[i] <= heights[i + 1]:
            far, near = grid[i + 1], grid[i - 1]
            inner = near + (far - near) / mp.phi
            lowest = height(inner)
            for _ in range(38):
                probe = near + (inner - near) / mp.phi
                if (value := height(probe)) < lowest:
                    far, inner, lowest = inner, probe, value
                else:
                    near, far = far, probe
            best = min(best, lowest)
    return sign * best
