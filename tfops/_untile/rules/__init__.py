"""What `untile` does in place of each op. `../table.py` says which rule is for which."""
