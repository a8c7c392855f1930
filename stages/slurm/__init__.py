"""`capt submit`: stages as Slurm jobs. Slurm does all the scheduling."""
