"""The teacher's side: the queue, the inputs, the seats and the stop state."""
