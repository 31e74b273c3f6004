"""The convolutional networks of the two systems `best`."""
