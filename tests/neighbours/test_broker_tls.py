"""RabbitMQ that takes only TLS. 2026.2 is the first release to check its host name."""

import pytest

from sandbox.pki import Authority
from sandbox.real.cloud import Cloud, release_fields
from sandbox.real.servers.broker import PORT, Broker
from tests.long.test_restore import QUICK, Api

pytestmark = [pytest.mark.neighbours, pytest.mark.timeout(1800)]

HOST = "broker.example.com"


def test_notifications_arrive_before_and_after_the_upgrade(real, real_operator):
    authority = Authority("broker CA")
    identity = authority.issue(HOST, HOST)
    broker = Broker(real.network, name="secured", tls=identity)
    real.network.hosts[HOST] = broker.address
    cloud = Cloud(real, "broker-tls")
    cloud.prepare(database_password="plain", service_password="plain", broker_password="plain")
    cloud.put_secret("broker", {"transport_url": f"rabbit://neutron:plain@{HOST}:{PORT}/"})
    cloud.put_secret("broker-ca", {"ca.crt": identity.secret_data["ca.crt"]})
    messaging = {"secretRef": {"name": "broker"}, "tls": {"caBundleSecretRef": {"name": "broker-ca"}}}
    notifying = {"oslo_messaging_notifications": {"driver": "messagingv2"}}
    cloud.apply(cloud.neutron("2026.1", messaging=messaging, extraConfig=notifying, **QUICK))
    cloud.join_keystone()
    observer = cloud.observer

    def a_notification_arrives(release):
        def installed():
            return observer.settled() and observer.resource()["status"]["installedRelease"] == release

        def queued():
            return broker.queues().get("notifications.info", 0)

        observer.wait(installed, f"{release} to be ready")
        before = queued()
        Api(cloud).make("network", name=release)
        observer.wait(lambda: queued() >= before + 2, "the notifications of its start and its end")

    a_notification_arrives("2026.1")
    cloud.edit(**release_fields("2026.2"))
    a_notification_arrives("2026.2")
