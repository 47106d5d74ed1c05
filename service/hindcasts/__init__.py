"""Hindcasts for the command line, HTTP and the worker: the choices, the plan and the jobs."""
