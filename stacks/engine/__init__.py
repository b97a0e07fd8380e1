"""Runs Pulumi for the control loop.

The cluster is the truth and a stack's state is a cache of it. Before each `up`, a worker checks that the state holds
exactly the children that exist; if there is any doubt it rebuilds the state from them, which writes nothing to the
cluster. So no `up` needs a refresh, and none can delete an object that the plan does not name.

Only `worker`, `run`, `scratch` and `workspace` load Pulumi, and only worker processes load those.
"""
