"""The one place that reads pixels, picture sizes and EXIF."""
