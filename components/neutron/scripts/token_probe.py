# The API's startup probe. To refuse a token, the API has to log in to Keystone; if it cannot, it answers 503.
# Each token is new, since the API caches a refusal.
import http.client
import sys
import uuid

api = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
api.request("GET", "/v2.0/networks?limit=1", headers={"X-Auth-Token": uuid.uuid4().hex})
status = api.getresponse().status
sys.exit(f"a token gets HTTP {status}: check Keystone and the service user's password" if status >= 500 else 0)
