"""The expressions of pseudo-code, as plain text or as LaTeX that needs no package."""

import re
from collections.abc import Mapping

from pushopt.analysis.pseudocode.expressions import Expression, combine, leading_factor, number
from pushopt.analysis.pseudocode.vocabulary import CONDITIONS, FUNCTIONS, Term
from pushopt.report.layout import latex_escaped

# How tightly each binds. An operand that binds less tightly than its place needs gets brackets.
CHOICE, OR, AND, NOT, COMPARISON, SUM, PRODUCT, SIGN, POWER, ATOM = range(10)
# For each operator: its text, its LaTeX, how it binds, and how its operands must.
OPERATORS: dict[str, tuple[str, str, int, tuple[int, ...]]] = {
    "if": ("{1} if {0}, else {2}", r"{1}\mbox{{ if }}{0}\mbox{{, else }}{2}", CHOICE, (OR,) * 3),
    "or": ("{0} or {1}", r"{0}\mbox{{ or }}{1}", OR, (OR, OR)),
    "and": ("{0} and {1}", r"{0}\mbox{{ and }}{1}", AND, (AND, AND)),
    "not": ("not {0}", r"\mbox{{not }}{0}", NOT, (ATOM,)),
    **{
        head: (f"{{0}} {text} {{1}}", f"{{0}} {latex} {{1}}", COMPARISON, (SUM, SUM))
        for head, text, latex in [
            *(("==", "=", "="), ("!=", "≠", r"\neq"), ("<", "<", "<")),
            *(("<=", "≤", r"\leq"), (">", ">", ">"), (">=", "≥", r"\geq")),
        ]
    },
    "+": ("{0} + {1}", "{0} + {1}", SUM, (SUM, SUM)),
    "-": ("{0} − {1}", "{0} - {1}", SUM, (SUM, PRODUCT)),
    "*": ("{0} × {1}", r"{0} \cdot {1}", PRODUCT, (PRODUCT, PRODUCT)),
    "/": ("{0} / {1}", "{0} / {1}", PRODUCT, (PRODUCT, SIGN)),
    "@": ("({0} · {1})", r"({0}^\top {1})", ATOM, (ATOM, ATOM)),
    "neg": ("−{0}", "-{0}", SIGN, (POWER,)),
    "**": ("{0}^{1}", "{{{0}}}^{{{1}}}", POWER, (ATOM, ATOM)),
    "component": ("{0}[{1}]", "{0}[{1}]", ATOM, (ATOM, CHOICE)),
}
SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
SYMBOLS = {"₁₀": "$_{10}$", "×": r"$\times$", "−": "$-$", "¼": "1/4", "²": "$^2$", "…": r"\dots{}"}


class Printer:
    """Plain text. It notes what it has printed, so that a key can explain just that."""

    is_latex = False
    arrow = "←"

    def __init__(self, quantities: Mapping[str, Term]) -> None:
        self.quantities = quantities
        self.key: dict[str, str] = {}

    def prose(self, text: str) -> str:
        return text

    def keyword(self, text: str) -> str:
        return text

    def maths(self, text: str) -> str:
        """A formula, as part of a line of prose."""
        return text

    def word(self, text: str) -> str:
        """A name, within a formula."""
        return text

    def phrase(self, text: str) -> str:
        """Prose, within a formula."""
        return text

    def indexed(self, letter: str, index: int) -> str:
        return letter + str(index).translate(SUBSCRIPTS)

    def numeral(self, value: float) -> str:
        digits = str(value) if isinstance(value, int) else f"{value:.4g}"
        return re.sub(r"e\+?(-?)0*", r"e\1", digits).replace("-", "−", value < 0)

    def formula(self, value: Expression, binding: int = CHOICE) -> str:
        text, own = self._unbracketed(value)
        return text if own >= binding else f"({text})"

    def _unbracketed(self, value: Expression) -> tuple[str, int]:
        head, operands = value.head, value.operands
        if head in ("+", "-") and (leading_factor(operands[1]) or 0) < 0:
            head = "-" if head == "+" else "+"
            operands = operands[0], combine("*", number(-1), operands[1])
        if head == "**" and not self.is_latex and operands[1].value == 2:
            return self.formula(operands[0], ATOM) + "²", POWER
        if head == "**" and self.is_latex:
            return f"{{{self.formula(operands[0], ATOM)}}}^{{{self.formula(operands[1])}}}", POWER
        if head in OPERATORS:
            text, latex, own, needs = OPERATORS[head]
            parts = map(self.formula, operands, needs)
            return (latex if self.is_latex else text).format(*parts), own
        if head == "number":
            return self._number(value.value)
        if head == "name" and value.value in CONDITIONS:
            return self.phrase(CONDITIONS[value.value]), COMPARISON
        return self._atom(value), ATOM

    def _number(self, value: float) -> tuple[str, int]:
        if isinstance(value, bool):
            return self.word(str(value).lower()), ATOM
        text = self.numeral(value + 0)  # Adding 0 turns −0.0 into 0.0.
        return text, PRODUCT if r"\cdot" in text else SIGN if value < 0 else ATOM

    def _atom(self, value: Expression) -> str:
        parts = [self.formula(each) for each in value.operands]
        match value.head:
            case "name":
                return self._explained(value.value, self.quantities[value.value], None)
            case "local":
                return self.indexed(*value.value)
            case "older":
                term = Term(f"what earlier code left on the {value.value} stack, from the top down")
                return self._explained(f"{value.value}s", term, None)
            case "depth":
                term = Term(f"how many items earlier code left on the {value.value} stack")
                return self._explained(f"{value.value}_count", term, None)
            case "held":
                term = Term("how many vectors are on their stack when the move begins")
                return self._explained("vectors_held", term, None)
            case "empty":
                return "[]"
            case "list" if value.operands[-1].head == "empty":
                return f"[{', '.join(parts[:-1])}]"
            case "list":
                return f"[{', '.join(parts[:-1])}{self.phrase(', then ')}{parts[-1]}]"
            case "call":
                return self._explained(value.value, Term("an instruction of your own"), parts)
            case "sqrt" if not (self.is_latex or value.operands[0].operands):
                return f"√{parts[0]}"
        return self._explained(value.head, FUNCTIONS[value.head], parts)

    def _explained(self, name: str, term: Term, parts: list[str] | None) -> str:
        """A quantity, or a function of `parts`."""
        template = term.latex if self.is_latex else term.text

        def written(arguments: list[str] | None) -> str:
            if arguments is None:
                return template or self.word(name)
            call = f"{self.word(name)}({', '.join(arguments)})"
            return template.format(*arguments) if template else call

        if term.meaning:
            self.key.setdefault(written(parts and list("abcdefgh"[: len(parts)])), term.meaning)
        return written(parts)


class LatexPrinter(Printer):
    is_latex = True
    arrow = r"\gets"

    def prose(self, text: str) -> str:
        return re.sub("|".join(SYMBOLS), lambda found: SYMBOLS[found[0]], latex_escaped(text))

    def keyword(self, text: str) -> str:
        return rf"\textbf{{{self.prose(text)}}}"

    def maths(self, text: str) -> str:
        return f"${text}$"

    def word(self, text: str) -> str:
        font = "mathrm" if text.isidentifier() else "mbox"
        return text if len(text) == 1 else rf"\{font}{{{latex_escaped(text)}}}"

    def phrase(self, text: str) -> str:
        return rf"\mbox{{{self.prose(text)}}}"

    def indexed(self, letter: str, index: int) -> str:
        return f"{letter}_{{{index}}}"

    def numeral(self, value: float) -> str:
        mantissa, _, exponent = super().numeral(value).replace("−", "-").partition("e")
        if not exponent:
            return mantissa
        return rf"{mantissa} \cdot 10^{{{exponent}}}"
