"""How each kind of model is reached."""
