"""A photo's scale, from a number, its EXIF or a marker."""
