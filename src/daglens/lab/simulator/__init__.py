"""What serves only the simulator.

- api: its requests
- presets, parameters: the models to start from, and the numbers that sliders set
- experiment: the exact and simulated means that it plots
"""
