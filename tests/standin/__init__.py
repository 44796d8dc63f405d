"""A stand-in for the GPU's libraries, which replays what the real ones said: see README.md."""
