"""The steps of a metadata agent, in order."""

from components.agent.chassis import chassis
from components.agent.config import config
from components.agent.context import AgentContext
from components.agent.daemon_set import agent_vpa, daemon_set, daemon_set_refused, daemon_sets
from components.agent.secrets import INPUTS, secrets
from components.inputs.config_maps import config_refused
from components.plan.steps import Pipeline, Step
from components.workloads.vpa import vpa_refused

PIPELINE = Pipeline[AgentContext](
    sequential=[
        Step("Chassis", "ChassisReady", chassis),
        Step("Secrets", "SecretsReady", secrets),
        Step("Config", "SecretsReady", config, config_refused),
        Step("DaemonSet", "DaemonSetReady", daemon_set, daemon_set_refused),
        Step("AgentVPA", "VPAReady", agent_vpa, vpa_refused),
    ],
    independent=[],
    workloads=daemon_sets,
    inputs=INPUTS,
)
