"""Runs trials on an existing Dask cluster, whose workers share no files with the controller."""
