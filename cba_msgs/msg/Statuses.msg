# The heartbeats of several of one process's learners.
Status[] statuses
