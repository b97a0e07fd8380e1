"""The rules beyond a field's own schema. Each walks a defaulted object through `Node`, so none fails on a bad one."""
