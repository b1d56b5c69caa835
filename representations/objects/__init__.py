"""SSDIR, SSDIR-YOLO and RDIR: one autoencoder of objects over a frozen detector."""
