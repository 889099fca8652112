"""The demo project: simulated sky-surveillance footage, labels and detectors."""
