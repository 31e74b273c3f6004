# shellcheck shell=bash
# The launcher: run.py here, or for a cluster "slurm.py --mem 4G" or your own queue.pl.
export cmd=run.py
