# The session at a glance, sent twice a second.
Robot[] robots
float64 time  # seconds on the session clock, which leaves out pauses
uint64 demonstrations
uint64 corrections
float64 mean_wait
bool suggestions    # false when a study hides the robots' suggestions
string[] conflicts  # refs of demonstrations that give one state different actions
string problem      # why the teacher node cannot record, if it cannot
