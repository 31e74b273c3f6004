#!/usr/bin/env python3
"""Runs jobs on this machine, in Kaldi's form: run.py [options] JOB=1:N LOG COMMAND..."""

from dbnivec.jobs.local import main

main()
