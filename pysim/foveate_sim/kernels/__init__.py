"""The compiled inner loops. Each works on one batch of replicas, one replica to a SIMD lane."""
