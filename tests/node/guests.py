"""Networks behind one router, each with a guest."""

from tests.node.machine.hypervisor import Guest


class Guests:
    def __init__(self, cloud, sdk):
        self._cloud, self._sdk, self._router = cloud, sdk, sdk.create_router(name="between")

    def add(self, name, cidr, host=None):
        cloud, sdk, host = self._cloud, self._sdk, host or self._cloud.sandbox.host
        network = sdk.create_network(name=name)
        subnet = sdk.create_subnet(network_id=network.id, ip_version=4, cidr=cidr)
        sdk.add_interface_to_router(self._router, subnet=subnet.id)
        port = sdk.create_port(network_id=network.id, device_owner="compute:nova", device_id=name)
        binding = {"port": {"binding:host_id": host.name}}
        cloud.call("PUT", f"ports/{port.id}", binding, token=cloud.admin_token()).checked()
        guest = Guest(host, port.to_dict(), subnet.to_dict(), "10.1.0.0/16")
        cloud.observer.wait(lambda: sdk.get_port(port).status == "ACTIVE", "the port to be active")
        return guest
