"""The HTML report and the spreadsheet of sentences, both made from the run records."""
