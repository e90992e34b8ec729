"""The steppers that advance a network, and the search over their replicas."""
