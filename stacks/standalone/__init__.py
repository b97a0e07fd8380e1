"""The program behind plain `pulumi up`: the operator's planner, run to its end inside one update.

Every resource is first admitted and forecast, so a refusal comes before any change. A preview then declares what the
forecast ends with. An update plans from the live cluster again and again, hands each pending child to Pulumi when its
turn comes, and waits by the planner's own readiness rules. The cluster is the truth, and the state a cache of it.
"""
