"""Calls the validating webhook ten times a second until its input closes, then prints each call's seconds."""

import http.client
import json
import select
import ssl
import sys
import time

_PATH = "/validate-neutron-openstack-c5c3-io-v1alpha1-neutron"


def main(port: str, authority: str, resource: str) -> None:
    request = {"uid": "1", "operation": "CREATE", "object": json.loads(resource)}
    body = json.dumps({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request})
    connection = http.client.HTTPSConnection(
        "127.0.0.1", int(port), context=ssl.create_default_context(cafile=authority)
    )
    connection.connect()
    seconds = []
    while not select.select([sys.stdin], [], [], 0.1)[0]:
        started = time.monotonic()
        connection.request("POST", _PATH, body, {"Content-Type": "application/json"})
        answer = json.load(connection.getresponse())
        seconds.append(time.monotonic() - started)
        if not answer["response"]["allowed"]:
            sys.exit(f"the webhook refused the resource: {answer}")
    print(json.dumps(seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
