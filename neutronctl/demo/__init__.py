"""`neutronctl demo`. Every claim that it prints is checked first; one that does not hold ends it with an error."""

import signal

import click


@click.command()
@click.option("--keep", is_flag=True, help="Stay up afterwards, and print how to look around.")
@click.option(
    "--short", is_flag=True, help="One cluster only: leave out the placed Neutron, the preview and the rollout."
)
@click.option("--real", is_flag=True, help="Run real Neutron, MariaDB, OVN and Keystone, and upgrade under traffic.")
def command(keep: bool, short: bool, real: bool) -> None:
    """Run the operator on a throwaway control plane and watch it work.

    It needs no root, Docker, cluster or Pulumi account, and installs what it lacks into your cache.
    """
    if real:
        from neutronctl.demo.real import run

        return run(keep)

    from contextlib import ExitStack

    from neutronctl.demo import fleet, one_cluster
    from neutronctl.demo.environment import NAMESPACE, Environment
    from neutronctl.demo.output import Printer
    from sandbox import Sandbox
    from sandbox.operator import Operator
    from stacks import toolchain

    printer = Printer()
    printer.plain(
        "The API server, its controllers, the operator and Pulumi are real. The pods are simulated: no container\n"
        "runs, and stand-ins play the kubelet and mariadb-operator. `demo --real` runs real Neutron."
    )
    printer.heading("A control plane and the operator")
    toolchain.ensure(printer.line)
    with ExitStack() as stack:
        sandbox = stack.enter_context(Sandbox("management", progress=printer.line))
        environment = Environment(printer, sandbox, stack.enter_context(Operator(sandbox)))
        one_cluster.play(environment)
        clusters = [sandbox]
        if not short:
            printer.heading("A second cluster, with a Neutron placed on it")
            clusters.append(
                stack.enter_context(Sandbox(fleet.TARGET, crds=False, neighbour_crds=False, progress=printer.line))
            )
            fleet.play(environment, clusters[-1])
        printer.heading(f"Done, with {environment.operator.runs()} Pulumi runs")
        if keep:
            printer.plain("It stays up until Ctrl-C. In another shell:")
            printer.plain(f"  export KUBECONFIG={sandbox.kubeconfig}")
            for cluster in clusters:
                kinds = "neutrons,neutronmetadataagents,all" if cluster is sandbox else "all"
                printer.plain(f"  {cluster.kubectl_path} --kubeconfig {cluster.kubeconfig} -n {NAMESPACE} get {kinds}")
            signal.pause()
    return None
