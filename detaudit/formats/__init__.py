"""Reading and writing other tools' files: one module per format, one table of formats."""
