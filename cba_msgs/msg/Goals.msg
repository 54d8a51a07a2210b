# The goals that one process's robots have just chosen, in a large simulated fleet.
string[] robots
Goal[] goals
