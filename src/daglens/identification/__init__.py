"""Whether, and how, an effect follows from what is observed.

- effect: an exposure and an outcome, with their causal paths
- adjustment, instruments, front_door: three routes to the effect
- recovery: whose effect a set gives, where the rows are selected
- alternatives: the last two, offered where the first fails
- roles: what each variable is to the effect
"""
