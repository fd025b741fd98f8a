"""Worst-case constants, each as a bracket between a witness and a proof."""
