"""Finding what a function reads besides its arguments, so that each call can read it again."""
