"""A weather model's grid, as one day's amounts at points that the network can take.

`nordrain.gauges.Background` is the way in. `grids` runs the stages, which have a file each.
"""
