"""The derivation of the split gain from an arbitrary loss, in eight steps."""
