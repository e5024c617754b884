"""Reads what `mwhist report` writes."""

import json


def report_data(warehouse, *args):
    """Writes page.html, and returns the data in it."""
    warehouse.run("report", "page.html", *args)
    page = (warehouse.folder / "page.html").read_text()
    return json.loads(page.partition('id="data">')[2].partition("</script>")[0])
