"""Turns folders and tables, as people save them, into one clean data set."""
