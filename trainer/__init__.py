"""Training: simulated and real tasks, the objective and the loop."""
