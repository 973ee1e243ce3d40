"""`cudalab bench`: every rung of the course and its peers, timed in one run."""
