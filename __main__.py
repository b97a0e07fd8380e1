"""The resources in the files that the config key `manifests` names, as a Pulumi stack."""

import pulumi

from stacks.standalone import program

pulumi.run(program.main)
