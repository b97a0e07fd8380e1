"""What applying resources would do. `previewer.preview` is the way in, and `report` is what comes out.

The forecast gives the stages. Pulumi previews their net effect on a throwaway stack, which has the API server judge
every write. Only `engine` knows Pulumi, and it is imported when there is a write to judge.
"""
