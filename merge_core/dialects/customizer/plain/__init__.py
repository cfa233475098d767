"""Plain Image Customizer files. Each is an image of one cell, with no directives, no `${name}` and no flags."""
