"""The merge engine and the editor features. Only `merge_core.api` is public."""
