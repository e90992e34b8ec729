"""The all-digital machines, whose cells take a new row of neurons on every clock."""
