#!/usr/bin/env python3
"""A launcher in Kaldi's form that runs jobs on this machine: run.py [options] JOB=1:N LOG COMMAND..."""

from dbnivec.jobs.local import main

main()
