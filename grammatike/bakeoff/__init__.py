"""The machinery behind model_bakeoff.py. Only what that script documents is a stable interface."""
