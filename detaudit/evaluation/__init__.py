"""NMS, matching and everything that is computed from a match."""
