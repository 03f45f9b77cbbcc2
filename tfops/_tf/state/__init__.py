"""What ported code runs within: its scope, its checks, and 64-bit types."""
