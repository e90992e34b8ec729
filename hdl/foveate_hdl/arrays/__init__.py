"""The arrays behind the fabric's port: converters and switches, or fixed-point neurons."""
