"""A picture with boxes over it, to zoom and pan."""
