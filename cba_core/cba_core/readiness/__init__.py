"""Tests of one fixed policy, and the verdict that they give."""
