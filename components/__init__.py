"""What a resource's children should be (the planner), and the same as Pulumi resources (the tree)."""
