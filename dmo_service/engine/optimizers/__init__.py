"""Optimizers search one environment. See `base.Optimizer` for the protocol."""
