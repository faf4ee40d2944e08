from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.server.samples import SCRIPT
from wakeduel.server.markup import as_html

PIECES = [SCRIPT, "<img src=x onerror=a()>", "![", "[", "](", ")", "javascript:a()", "<", ">", '"']
PIECES += [
    "http://127.0.0.1/",
    "/v1",
    "\n",
    "\n\n",
    "```",
    "|",
    "|-:|",
    "# ",
    "*",
    " ",
    "&lt;",
    "a",
]


@pytest.mark.parametrize(
    ("markdown", "html"),
    [
        ("# A\n**b**\nc", "<h3>A</h3><p><strong>b</strong><br>c</p>"),
        ("```c\na < b\n```", "<pre><code>a &lt; b</code></pre>"),
        ("|a|\n|-:|\n|1|", '<td align="right">1</td>'),
        ("3. a", '<ol start="3">'),
        ("<b>a</b><!-- b -->", "<p>&lt;b&gt;a&lt;/b&gt;&lt;!-- b --&gt;</p>"),
        ("![a <cat>](http://127.0.0.1/cat.png)", "<p><em>[image: a &lt;cat&gt;]</em></p>"),
        ("[1]: source", "<p>[1]: source</p>"),
    ],
)
def test_rendering(markdown, html):
    assert html in as_html(markdown).replace("\n", "")


@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_nothing_runs_or_is_fetched(markdown):
    class Checker(HTMLParser):
        def handle_starttag(self, tag, attributes):
            assert tag not in ("script", "img")
            assert dict(attributes).keys() <= {"href", "rel", "target", "align", "start"}
            assert dict(attributes).get("href", "http:").startswith("http:")

    Checker().feed(as_html(markdown))
