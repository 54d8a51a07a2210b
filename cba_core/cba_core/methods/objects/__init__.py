"""Finds what a person would say of a list of objects: the nearest one ahead, whether there is any, how many.

After logical program policies (Silver et al., 2020): a small grammar of terms, with a prior for short ones.
"""
