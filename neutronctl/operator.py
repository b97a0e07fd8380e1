"""`neutronctl operator`. Its flags are written as Go's are, so the Go operator's arguments work unchanged."""

import asyncio
import itertools
import logging
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from crds.values import duration
from neutron_base.errors import UserError
from neutronctl.common.options import CLUSTERS_NAMESPACE, PULL_POLICIES, F

_LEVELS = {"debug": logging.DEBUG, "info": logging.INFO, "error": logging.ERROR, "panic": logging.CRITICAL}
_BACKENDS = ("file", "s3", "gs", "azblob", "postgres", "https", "http")
_ADDRESSES = ("metrics_bind_address", "health_probe_bind_address", "webhook_bind_address")


class _GoFlags(click.Command):
    """One dash does for two, and a boolean takes a value only after `=`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = {name: option for option in self.params for name in option.opts}
        words, rest = [], iter(args)
        for word in rest:
            flag = f"-{word}" if re.match("-[a-z]{2}", word) else word
            words.append(flag)
            if flag in options:
                words += ["true"] if options[flag].type is click.BOOL else itertools.islice(rest, 1)
        return super().parse_args(ctx, words)


def _seconds(ctx: click.Context, option: click.Parameter, text: str) -> float:
    if not re.fullmatch(r"([0-9]+(\.[0-9]+)?(ms|s|m|h))+", text) or not duration.seconds(text):
        raise click.BadParameter(f'"{text}" is not a duration above zero, such as 30s or 10m')
    return duration.seconds(text)


def _interval(ctx: click.Context, option: click.Parameter, text: str) -> float:
    return 0.0 if re.fullmatch("0|(0+(ms|s|m|h))+", text) else _seconds(ctx, option, text)


def _level(ctx: click.Context, option: click.Parameter, text: str) -> int | None:
    if text and text not in _LEVELS and not re.fullmatch("[1-9][0-9]*", text):
        raise click.BadParameter(f'"{text}" is none of {", ".join(_LEVELS)} or a positive integer')
    return _LEVELS.get(text, logging.DEBUG) if text else None


def _address(flag: str, text: str) -> tuple[str, int] | None:
    if text in ("0", ""):
        return None
    host, colon, port = text.rpartition(":")
    if not (colon and port.isascii() and port.isdecimal() and int(port) < 65536):
        raise UserError(f'invalid --{flag.replace("_", "-")} "{text}": expected HOST:PORT, :PORT or 0')
    return host.strip("[]"), int(port)


def _flag(name: str, default: object, text: str, **options: Any) -> Callable[[F], F]:
    typed: dict[str, Any] = {"type": click.BOOL, "is_flag": False} if isinstance(default, bool) else {}
    return click.option(name, default=default, show_default=bool(default), help=text, **(typed | options))


@click.command(cls=_GoFlags)
@_flag("--kubeconfig", None, "By default KUBECONFIG, else the pod's account, else ~/.kube/config.")
@_flag("--context", None, "The kubeconfig context to use.")
@_flag("--namespace", "", "Watch only this namespace.")
@_flag("--shard-selector", "", "Run only the resources that match this label selector. Each has its own Lease.")
@_flag("--clusters-namespace", CLUSTERS_NAMESPACE, "Where target clusters are registered. Empty turns them off.")
@_flag("--leader-elect", False, "Run the loop only while holding the Lease.")
@_flag("--leader-elect-lease-duration", "15s", "How long a standby waits for a silent leader.", callback=_seconds)
@_flag("--enable-controllers", True, "false serves the webhooks alone.")
@_flag("--enable-webhooks", True, "Serve the admission webhooks, which need a certificate.")
@_flag("--webhook-bind-address", ":9443", "Address of the webhooks.")
@_flag("--webhook-cert-dir", "/tmp/k8s-webhook-server/serving-certs", "Holds tls.crt and tls.key.", type=Path)
@_flag("--metrics-bind-address", ":8080", "Address of /metrics; 0 turns it off.")
@_flag("--health-probe-bind-address", ":8081", "Address of /healthz and /readyz; 0 turns them off.")
@_flag(
    "--sync-period",
    "10m",
    "How often every resource is planned again; at most 1,000 are in that time.",
    callback=_seconds,
)
@_flag("--refresh-interval", "6h", "How often Pulumi reads every child anew; 0 for never.", callback=_interval)
@_flag("--max-concurrent-reconciles", 2, "Pulumi runs at once. Planning is never limited.")
@_flag("--run-timeout", "2m", "A Pulumi run that takes longer is killed and tried again.", callback=_seconds)
@_flag("--default-image-pull-policy", "", "For images without a pullPolicy: Always, IfNotPresent or Never.")
@_flag("--state-dir", None, "Pulumi's working folder; by default under ~/.local/state. It may be lost.", type=Path)
@_flag("--backend-url", "", "A Pulumi backend such as s3://bucket; by default a folder in --state-dir.")
@_flag(
    "--secrets-provider",
    "passphrase",
    "Encrypts secrets in state. The passphrase is PULUMI_CONFIG_PASSPHRASE, or generated and kept in memory.",
)
@_flag("--zap-devel", False, "Plain-text logs at debug level.")
@_flag("--zap-log-level", "", "debug, info, error, panic or a positive integer.", callback=_level)
@_flag("--zap-encoder", None, "The form of a log line; json by default.", type=click.Choice(["json", "console"]))
@_flag("--zap-stacktrace-level", "", "Accepted and not used.", expose_value=False)
@_flag("--zap-time-encoding", "", "Accepted and not used.", expose_value=False)
def command(
    kubeconfig: str | None,
    context: str | None,
    zap_devel: bool,
    zap_log_level: int | None,
    zap_encoder: str | None,
    **flags: Any,
) -> None:
    """Run the control loop and the webhooks."""
    if (policy := flags["default_image_pull_policy"]) and policy not in PULL_POLICIES:
        raise UserError(f'invalid --default-image-pull-policy "{policy}": must be one of {", ".join(PULL_POLICIES)}')
    if not (flags["enable_controllers"] or flags["enable_webhooks"]):
        raise UserError("--enable-controllers=false requires --enable-webhooks=true: there would be nothing to run")
    if flags["leader_elect_lease_duration"] < 1:
        raise UserError("invalid --leader-elect-lease-duration: a Lease counts in whole seconds")
    if flags["backend_url"] and not flags["backend_url"].startswith(tuple(f"{name}://" for name in _BACKENDS)):
        raise UserError(f"invalid --backend-url: expected a URL whose scheme is one of {', '.join(_BACKENDS)}")
    if flags["max_concurrent_reconciles"] <= 0:
        flags["max_concurrent_reconciles"] = 2
    addresses = {name: _address(name, flags[name]) for name in _ADDRESSES}

    from kube import credentials
    from reconcile_loop.controllers.options import Options
    from reconcile_loop.controllers.process import Process
    from reconcile_loop.runtime import logs
    from reconcile_loop.runtime.registration import DNS_LABEL
    from reconcile_loop.runtime.servers import ListenAddress

    for name in ("namespace", "clusters_namespace"):
        if flags[name] and not DNS_LABEL.fullmatch(flags[name]):
            raise UserError(f'invalid --{name.replace("_", "-")} "{flags[name]}": not the name of a namespace')
    console = zap_encoder == "console" if zap_encoder else zap_devel
    logs.configure(zap_log_level or (logging.DEBUG if zap_devel else logging.INFO), console=console)
    flags |= {name: ListenAddress(*found) if found else None for name, found in addresses.items()}
    asyncio.run(Process(Options(**flags), credentials.load(kubeconfig, context)).run())
