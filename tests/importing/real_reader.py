"""Answers each line of JSON with what a Neutron process would read. It runs in a Neutron virtualenv.

The options, the parser, the logins and the database's address are all those of the installed libraries.
"""

import json
import logging
import os
import runpy
import sys
from pathlib import Path

from keystoneauth1 import loading
from oslo_config import cfg
from sqlalchemy.engine import make_url

CLIENTS = ("keystone_authtoken", "nova", "placement", "ironic", "designate")
OF_PLUGINS = (("bgpvpn_site", "region"), ("bgpvpn_site", "api_password"), ("privsep_link", "helper_command"))


def registered():
    """A login's options are registered for references to find, but are read by `logins`."""
    installed = runpy.run_path(str(Path(__file__).parents[2] / "scripts/installed_options.py"))
    conf, seen, names = cfg.ConfigOpts(), set(), []
    plugins = [(section, cfg.StrOpt(name), {"login": False}) for section, name in OF_PLUGINS]
    # The lists for sample files leave out some old names that a process registers.
    with_old_names_first = sorted(installed["options"](), key=lambda found: not found[1].deprecated_opts)
    for section, option, readers in (*with_old_names_first, *plugins):
        if (section, option.dest) not in seen:
            seen.add((section, option.dest))
            option.required = False  # only of the plugin that is chosen
            conf.register_opt(option, group=None if section == "DEFAULT" else section)
            if not readers["login"] and option.dest != "auth_section":
                names.append((section, option.dest))
    return conf, names


def value_of(conf, section, name):
    try:
        return (conf if section == "DEFAULT" else conf[section])[name]
    except (cfg.Error, ValueError) as error:
        return f"unreadable: {type(error).__name__}"


def logins(start):
    """As `keystoneauth1.loading.load_auth_from_conf_options` gathers them."""
    conf, found = cfg.ConfigOpts(), {}
    conf.register_opt(cfg.StrOpt("my_ip", default="the machine's"))
    start(conf)
    for client in CLIENTS:
        loading.register_auth_conf_options(conf, client)
        group = conf[client].auth_section or client
        found[f"{client} auth_type"] = plugin = conf[group].auth_type
        options = loading.get_auth_plugin_conf_options(plugin) if plugin else []
        conf.register_opts(options, group=group)
        found |= {f"{client} {option.dest}": value_of(conf, group, option.dest) for option in options}
    return found


def database(conf):
    """What SQLAlchemy hands to PyMySQL."""
    if not conf.database.connection:
        return {}
    url = make_url(conf.database.connection).update_query_string(conf.database.connection_parameters, append=True)
    _, given = url.get_dialect()().create_connect_args(url)
    tls = any(key.startswith("ssl") for key in given)
    return {"port": given.get("port", 3306), "tls": tls} | {
        key: given.get(key) or "" for key in ("host", "user", "password", "database")
    }


def read(conf, names, process):
    def start(each):
        each(process["arguments"], default_config_files=process["files"], default_config_dirs=process["folders"])

    os.environ.update(process["variables"])
    try:
        start(conf)
        options = {f"{section} {name}": value_of(conf, section, name) for section, name in names}
        return {"options": options, "logins": logins(start), "database": database(conf)}
    finally:
        for name in process["variables"]:
            del os.environ[name]


if __name__ == "__main__":
    logging.disable()
    everything = registered()
    for line in sys.stdin:
        print(json.dumps(read(*everything, json.loads(line)), default=str), flush=True)
