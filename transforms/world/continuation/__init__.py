"""Carries lives on from an earlier version: its rows are kept, and only what follows each life's end is generated.

`recall` matches the earlier tables with the log, `claims` joins the earlier claims to the new ones, `outdated` drops
the scenes that no longer hold, `spans` says what is to be generated, and `merge` puts the two parts together.
"""
