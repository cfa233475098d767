"""The checks that Image Customizer makes while it decodes a config: known keys, types and allowed values."""
