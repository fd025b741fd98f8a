"""A formula, parsed and written anew for pdfLaTeX with amssymb, from listed commands alone."""

import re

from pylatexenc.latexencode import unicode_to_latex

_SYMBOLS = """alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu
xi pi varpi rho varrho sigma varsigma tau upsilon phi varphi chi psi omega Gamma Delta Theta Lambda Xi
Pi Sigma Upsilon Phi Psi Omega le leq ge geq ne neq ll gg lesssim gtrsim leqslant geqslant approx sim
simeq asymp equiv propto prec succ preceq succeq in notin ni subset subseteq supset supseteq cup cap
setminus emptyset varnothing to mapsto rightarrow leftarrow Rightarrow Leftarrow Leftrightarrow iff
leftrightarrow uparrow downarrow
forall exists neg land lor wedge vee pm mp times div cdot circ odot otimes oplus ast star dagger top
perp bot mid parallel angle infty partial nabla ell prime ldots cdots dots colon quad qquad sum prod
int bigcup bigcap sin cos tan cot sec csc arcsin arccos arctan sinh cosh tanh exp log ln lg min max
sup inf lim limsup liminf arg det dim ker deg gcd Pr Re Im bmod , ; ! : % # & _ $""".split()
SYMBOLS = {f"\\{name}" for name in [*_SYMBOLS, " "]}
DELIMITERS = {*r"( ) [ ] | . / \{ \} \| \langle \rangle \lfloor \rfloor \lceil \rceil".split()}
SIZES = {f"\\{size}{side}" for size in ("big", "Big", "bigg", "Bigg") for side in ("", "l", "r")}
_ONE_ARGUMENT = """hat widehat tilde widetilde bar overline underline check breve dot ddot vec mathbb
mathcal mathfrak mathrm mathbf mathsf mathit""".split()
# The commands that take arguments, and what is written for each.
FORMS = {f"\\{name}": f"\\{name}{{@}}" for name in _ONE_ARGUMENT} | {
    **dict.fromkeys([r"\frac", r"\tfrac", r"\dfrac"], r"\frac{@}{@}"),
    r"\binom": r"{{@}\choose{@}}",
    r"\operatorname": r"\mathop{\mathrm{@}}\nolimits ",
    r"\boldsymbol": r"\mathbf{@}",
}
_SAME = {
    **dict.fromkeys([r"\lVert", r"\rVert", r"\Vert", "‖"], r"\|"),
    **dict.fromkeys([r"\lvert", r"\rvert", r"\vert"], "|"),
    **{r"\implies": r"\Rightarrow", "%": r"\%", "−": "-", "~": r"\ "},
}
_WORDS = r"\\(?:text|mbox|textrm)\s*\{([A-Za-z0-9 .,;:()'-]*)\}"
_TOKEN = re.compile(rf"{_WORDS}|\\[A-Za-z]+|\\.|\S", re.ASCII)
DEEPEST = 20  # TeX's stack of groups is finite


def _known(token: str) -> str:
    if token.isascii() or token in _SAME:
        return _SAME.get(token, token)
    encoded = unicode_to_latex(token, unknown_char_warning=False)
    return encoded.removeprefix(r"\ensuremath{").removesuffix("}")


class _Parser:
    def __init__(self, source: str) -> None:
        self.tokens = [_known(match[0]) for match in _TOKEN.finditer(source)][::-1]

    def take(self, token: str) -> bool:
        return self.tokens[-1:] == [token] and bool(self.tokens.pop())

    def delimiter(self) -> str:
        if not self.tokens or self.tokens[-1] not in DELIMITERS:
            raise ValueError("a delimiter is missing")
        return self.tokens.pop() + " "

    def atom(self, depth: int) -> str:
        if not self.tokens or depth > DEEPEST:
            raise ValueError("the formula is unfinished or too deep")
        token, depth = self.tokens.pop(), depth + 1
        if token == "{":
            return "{" + self.row("}", depth) + "}"
        if token == r"\left":
            return (
                token + self.delimiter() + self.row(r"\right", depth) + r"\right" + self.delimiter()
            )
        if token == r"\sqrt":
            index = "[{" + self.row("]", depth) + "}]" if self.take("[") else ""
            return token + index + "{" + self.atom(depth) + "}"
        if token in SIZES:
            return token + self.delimiter()
        if token in FORMS:
            return re.sub("@", lambda _: self.atom(depth), FORMS[token])
        if words := re.fullmatch(_WORDS, token):
            return r"\mbox{" + words[1] + "}"
        if token in SYMBOLS | DELIMITERS or re.fullmatch(r"[A-Za-z0-9+*=<>,;:!?-]", token):
            return token + " " * token[1:].isalpha()
        raise ValueError(f"{token} is not on the list")

    def row(self, end: str | None, depth: int) -> str:
        text, scripts = "", set[str]()
        while not self.take(end) if end else self.tokens:
            mark = next((mark for mark in "^_'" if self.take(mark)), "")
            if not mark:
                text, scripts = text + self.atom(depth), set()
                continue
            # TeX refuses a second script of one kind, so that hangs on an empty group.
            kind = mark.replace("'", "^")
            text, scripts = (text + "{}", {kind}) if kind in scripts else (text, scripts | {kind})
            text += kind + "{" + (r"\prime" if mark == "'" else self.atom(depth)) + "}"
        return text


def rewritten(source: str) -> str | None:
    """None if it is no formula, or uses anything that is not listed."""
    try:
        return _Parser(source).row(None, 0) or None
    except ValueError:
        return None
