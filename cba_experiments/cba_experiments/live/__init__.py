"""Measurements of real sessions on DDS. Run one from a checkout, as `python -m cba_experiments.live.NAME`."""
