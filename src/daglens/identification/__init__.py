"""Whether, and how, an effect follows from what is observed.

- identify: any effect, by the simplest formula that gives it
- effect: an exposure and an outcome, with their causal paths
- adjustment, adjustment_check, instruments, front_door: the named routes to an effect
- unsettled: why a class of diagrams leaves an effect open
- recovery: whose effect a set gives, where the rows are selected
- alternatives: what is offered where no adjustment set exists
- roles: what each variable is to the effect
- routes/: how `identify` finds a formula, or shows that there is none
- formulas/: what it finds
"""
