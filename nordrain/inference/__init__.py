"""Running the network over any number of places, in bounded memory."""
