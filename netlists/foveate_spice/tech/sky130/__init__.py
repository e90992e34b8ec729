"""Transistor-level cells on the open SKY130 process, at 1.8 V."""
