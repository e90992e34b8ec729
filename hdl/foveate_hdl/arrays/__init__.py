"""What stands behind the array port: converters and switches, or fixed-point neurons."""
