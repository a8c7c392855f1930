"""What scatter plots, histograms, box plots and heat maps share: a frame, the ink in it, and even steps."""

from .frame import Frame, find_frame
from .ink import PlotInk, plot_ink
from .lattice import EdgeLattice, fit_lattice

__all__ = ["EdgeLattice", "Frame", "PlotInk", "find_frame", "fit_lattice", "plot_ink"]
