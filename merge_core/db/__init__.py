"""The sources of file contents, and the query database that recomputes only what a change affects."""
