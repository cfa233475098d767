"""The merged config of all cells as the rules see it: values, indexes of names, devices and the disk layout."""
