"""The neural process, as plain torch modules. Only `inputs` and `model` know about rain.

Every tensor leads with a `task` axis: a batch in training, and one day in serving.
"""
