"""The decoding library for each image format, and the meaning of the samples that it gives."""
