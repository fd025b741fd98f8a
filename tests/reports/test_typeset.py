from xml.etree import ElementTree

import pytest

from priorcheck.reports.typeset import typeset


def parsed(text):
    return ElementTree.fromstring(f"<p>{typeset(text)}</p>".replace("&ApplyFunction;", ""))


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (r"$\mathbb R$", "ℝ"),
        (r"$\frac12$", "12"),
        (r"$\sqrt n$", "n"),
        (r"$\lvert x\rvert$", "|x|"),
        (r"$\big(x\big)$.", "(x)."),
        (r"$\bm x$", "𝒙"),
        (r"$a\implies b$", "a⟹b"),
        (r"$$a<b$$", "a<b"),
        (r"$5% + 5\% + \mbox{x}$", "5%+5%+x"),
    ],
)
def test_ordinary_tex_is_set(text, shown):
    assert parsed(text).find(".//math") is not None
    assert "".join(parsed(text).itertext()) == shown


@pytest.mark.parametrize(
    "text",
    [
        r"<b> $\text{<script>b</script>}$",
        r"$\href{javascript:b}{<b>}$",
        r"$\operatorname{<b>} \mathrm{<img src=b>}$",
        r'$\color{red" onclick="b}{x}$',
        r"$\class{b}{x} \style{b}{x} \includegraphics{b}$",
    ],
)
def test_text_stays_text(text):
    for element in parsed(text).iter():
        assert element.tag in ("p", "span") or element.tag[0] == "m"
        assert not [name for name in element.attrib if name.startswith(("on", "href", "src"))]


def test_what_cannot_be_set_is_shown_whole():
    assert typeset(r"Let $\mine{x} < 1$, at \$5.") == r"Let $\mine{x} &lt; 1$, at \$5."
