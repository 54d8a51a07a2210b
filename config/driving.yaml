# Highway driving: steer with w, a and d. The road stands still while the car asks.
domain: driving
robots: 1

# The imitation paper taught it like this:
#   method: gmm
#   phases: {start: teleoperation, window: 150, accuracy: 0.8, at_least: 500, max_new: 10, run_length: 10}
