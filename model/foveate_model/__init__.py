"""What the back ends share: expressions, clocked objectives, problems and machines."""
