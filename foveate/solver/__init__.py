"""`solve` and `tune`: a problem on the behavioural simulator, whole or paged."""
