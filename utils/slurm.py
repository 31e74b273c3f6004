#!/usr/bin/env python3
"""A launcher in Kaldi's form that runs jobs on Slurm: slurm.py [options] JOB=1:N LOG COMMAND..."""

from dbnivec.jobs.slurm import main

main()
