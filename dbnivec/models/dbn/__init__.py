"""Deep belief networks: RBM pre-training, then fine-tuning."""
