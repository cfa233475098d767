"""Image Customizer's config, which tailor passes on unread: its description and its rules."""
