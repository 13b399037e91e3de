"""Compare partitions, however their dates are spelled.

``slices`` reads dates in them, relative to a run's logical date. ``extents`` turns those into
stretches of time, and ``sets`` compares the partitions of runs whose dates may lie years apart.
``guessing`` finds them in code where no schema names the keys.
"""
