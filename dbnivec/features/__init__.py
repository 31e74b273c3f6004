"""Signal processing: samples in, arrays out."""
