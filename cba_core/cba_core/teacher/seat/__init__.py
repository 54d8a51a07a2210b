"""One teacher's seat: what is shown, and what a key means. Front ends draw its screen and send it gestures."""
