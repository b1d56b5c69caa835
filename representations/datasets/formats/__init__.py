"""The formats in which labelling tools save a data set."""
