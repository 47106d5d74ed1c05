"""Training tasks, made on the training device from torch's global random stream."""
