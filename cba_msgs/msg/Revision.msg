# The length of the log. Also the teacher node's heartbeat.
string session
string boot_id
uint64 revision
Entry[] newest  # the last few entries, which spares most calls to log_since
