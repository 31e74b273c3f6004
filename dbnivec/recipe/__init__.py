"""From the stage lines of a run.sh to tasks, and the driver that runs them."""
