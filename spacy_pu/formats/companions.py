"""Files that train writes in a pipeline's folder. They quote the corpus, so no package has them."""

REPORT = "report.html"
NEW_TERMS = "new_terms.xlsx"  # in a CSV file, spreadsheets turn names like SEPT2 into dates
SAMPLE = "sample.jsonl"
COMPANIONS = (REPORT, NEW_TERMS, SAMPLE)
