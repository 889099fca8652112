"""One module per format. Each maps its files onto a `Table`, and some write them too."""
