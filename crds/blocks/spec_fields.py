"""Fields that the specs of a Neutron and an agent share.

They are types and not a base class, because each CRD lists them among its own fields, in its own order.
"""

from typing import Annotated, Literal

from pydantic import Field

from crds.blocks.references import ExtraMounts, NamedRef

TargetClusterRef = Annotated[NamedRef | None, Field(description="A registered cluster for the children. Immutable.")]
OptionalExtraMounts = Annotated[ExtraMounts | None, Field(description="Secrets and ConfigMaps to mount as folders.")]
ChangePolicy = Annotated[
    Literal["Immediate", "Held"],
    Field(
        description="`Held` keeps each later edit waiting for `neutronctl accept` or a rollout. "
        "Repairs and rotations go on."
    ),
]
Suspend = Annotated[bool, Field(description="Stop all writes to the children. Deletion still works.")]
