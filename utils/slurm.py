#!/usr/bin/env python3
"""Runs jobs on Slurm, in Kaldi's form: slurm.py [options] JOB=1:N LOG COMMAND..."""

from dbnivec.jobs.slurm import main

main()
