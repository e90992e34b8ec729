"""The experiments of Mjolsness 1987, Control of Attention in Neural Networks, run again."""
