"""The analog arrays of the paged machines, each one fixed and programmable circuit."""
