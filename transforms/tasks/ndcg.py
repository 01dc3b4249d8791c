"""The rank discounts of nDCG, which scoring, a task's chance score and the shortcut audit must agree on."""

import math

# How many places of a ranking count.
DEPTH = 5
DISCOUNTS = tuple(1 / math.log2(place + 2) for place in range(DEPTH))
