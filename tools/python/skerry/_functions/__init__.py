"""What takes a function and traces it once: loops, branches, and more transformations."""
