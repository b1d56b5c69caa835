"""What a camera sees: projection, rasteriser, water optics and textures."""
