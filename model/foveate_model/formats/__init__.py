"""File readers. `reading.read_instance` is the way in; `names` is cheap to import."""
