# As the goal of the action Execute.
string decision_id
string action
string boot_id
uint64 epoch
uint64 observation
bool by_teacher
