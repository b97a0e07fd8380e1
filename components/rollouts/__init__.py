"""Rollouts: one change to many resources, wave by wave.

`machine.decide` is pure, and the operator carries out what it says. A target is patched only for an intent that the
rollout's stored status already holds, and the patch signs the target. So whenever the process dies, the next one can
tell from the two objects whether the patch was made.
"""
