"""The steps of a Neutron, in order."""

from components.inputs.config_maps import config_refused
from components.neutron.api.autoscaling import hpa, vpa
from components.neutron.api.deployment import api
from components.neutron.api.health import health_check
from components.neutron.api.network_policy import network_policy
from components.neutron.api.registration import admin_inputs, keep_keystone_users, keystone_endpoints, keystone_users
from components.neutron.api.route import http_route
from components.neutron.config import config
from components.neutron.connection import db_connection_secret
from components.neutron.context import NeutronContext, deployments
from components.neutron.database.inference import infer_status
from components.neutron.database.step import database, keep_database, likely_in_force, upkeep_spec
from components.neutron.ovn import mirror_refused, ovn_client_secret, ovn_endpoints
from components.neutron.ovn_db_sync import ovn_db_sync
from components.neutron.rpc import rpc_servers
from components.neutron.scaling import report_scale, scale_held
from components.neutron.secrets import INPUTS, secrets, transport_url_secret
from components.neutron.upkeep import keep_api, keep_workers
from components.neutron.workers import workers
from components.plan.steps import Pipeline, Step
from components.workloads.vpa import vpa_refused

PIPELINE = Pipeline[NeutronContext](
    sequential=[
        Step("Secrets", "SecretsReady", secrets),
        Step("DBConnectionSecret", "SecretsReady", db_connection_secret),
        Step("TransportURLSecret", "SecretsReady", transport_url_secret),
        Step("OVNEndpoints", "OVNEndpointsReady", ovn_endpoints),
        Step("OVNClientSecret", "OVNEndpointsReady", ovn_client_secret, mirror_refused),
        Step("Config", "SecretsReady", config, config_refused),
        Step("OVNDBSync", "OVNDBSyncReady", ovn_db_sync),
        Step("Database", "DatabaseReady", database, upkeep=keep_database),
        Step("KeystoneUsers", "SecretsReady", keystone_users, upkeep=keep_keystone_users),
        Step("Deployment", "DeploymentReady", api, upkeep=keep_api),
        Step("Workers", "WorkersReady", workers, upkeep=keep_workers),
    ],
    independent=[
        Step("HTTPRoute", "HTTPRouteReady", http_route),
        Step("HealthCheck", "NeutronAPIReady", health_check),
        Step("KeystoneEndpoints", "NeutronAPIReady", keystone_endpoints),
        Step("HPA", "HPAReady", hpa),
        Step("VPA", "VPAReady", vpa, vpa_refused),
        Step("NetworkPolicy", "NetworkPolicyReady", network_policy),
    ],
    workloads=deployments,
    optional_workloads=rpc_servers,
    infer_status=infer_status,
    likely_in_force=likely_in_force,
    upkeep_spec=upkeep_spec,
    report_scale=report_scale,
    scale_held=scale_held,
    inputs=(*INPUTS, admin_inputs),
)
