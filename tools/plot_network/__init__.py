"""Trains the network that finds plots, on figures that are drawn as it goes. Only this needs torch."""
