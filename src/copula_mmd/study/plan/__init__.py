"""From a scenario file to its jobs. `load_study` in load.py takes the steps in order."""
