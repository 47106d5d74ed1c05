"""The worker, which keeps the archive up to date.

What is due follows from the clock and from records in the data directory, never from the queue.
A lost message, a killed worker and a week of downtime are therefore all cured in the same way.
"""
