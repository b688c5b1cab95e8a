"""From words with boxes to reading order, LayoutQT tags and cell indexes."""
