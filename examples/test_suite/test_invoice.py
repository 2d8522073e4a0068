"""Renders an invoice from an HTML string, with the site's stylesheet and logo."""

from html import escape
from pathlib import Path

from pypdf import PdfReader

from browserd import Session

HEAD = """<!doctype html><title>Invoice 2031-007</title><link rel=stylesheet href=/static/admin/css/base.css>
<style>body { font-size: 12pt } table { width: 100% } td + td, th + th { text-align: right }</style>"""


def invoice(customer: str, items: list[tuple[str, float]]) -> str:
    rows = "".join(f"<tr><td>{escape(name)}<td>{price:.2f} €" for name, price in items)
    return f"""{HEAD}<img src=/static/leaflet/images/marker-icon-2x.png alt="" style="float: right">
        <h1>Invoice 2031-007</h1><p>For {escape(customer)}</p>
        <table><thead><tr><th>Item<th>Price<tbody>{rows}</table>
        <h2>Total: {sum(price for _, price in items):.2f} €</h2>"""


def test_an_invoice(page: Session, tmp_path: Path) -> None:
    page.set_content(invoice("Zoë & Søn", [(f"Tea, lot {lot}", 12.5) for lot in range(1, 41)]), url="/invoice")
    page.pdf(
        path=tmp_path / "invoice.pdf",
        paper="a4",
        margin="25mm 20mm",
        header_html="<span class=title></span>",
        footer_html="Page <span class=pageNumber></span> of <span class=totalPages></span>",
        print_background=True,
        outline=True,
    )

    first, second = PdfReader(tmp_path / "invoice.pdf").pages
    assert len(first.images) == 1
    assert "For Zoë & Søn" in first.extract_text()
    assert "Page 1 of 2" in first.extract_text()
    assert "Total: 500.00 €" in second.extract_text()
