"""The error of a layer in the weight distribution condition. See docs/wdc.md."""
