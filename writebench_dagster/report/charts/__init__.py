"""The report's charts: Altair specifications, drawn as SVG by vl-convert."""
