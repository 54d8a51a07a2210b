Request request
float64 waited   # seconds on the session clock
Entry[] similar  # the nearest earlier demonstrations, nearest first; filled near the head of the queue
