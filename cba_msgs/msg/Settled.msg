# A process has nothing more to do before the simulator's next tick.
string party
string boot_id       # the simulator's
uint64 tick
uint64 revision
uint64 epoch
string[] robots      # the robots that this party hosts; none for the teacher
string[] requests    # per robot: its open request
string[] decisions   # per robot: its newest decision
