"""The report as one HTML file: no script, and nothing fetched."""

from base64 import b64encode

from detaudit.report.charts import chart_svg
from detaudit.report.document import INK, WASH, Document
from detaudit.report.templating import fill


def as_html(document: Document) -> bytes:
    return fill(
        "report.html.j2",
        document=document,
        ink=INK,
        wash=WASH,
        chart_svg=chart_svg,
        kind_of=lambda block: type(block).__name__,
        base64=lambda data: b64encode(data).decode(),
    ).encode()
