"""Reading and writing files: text, tables, records, reports and safe output."""
