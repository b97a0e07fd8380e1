# Required: the namespaces in which the operator may work.
namespaces: []
# Create them. Uninstalling leaves them in place. Use false if any exists already.
createNamespaces: true
# Those that hold a metadata agent: they admit privileged pods, and the operator may manage DaemonSets there.
privilegedNamespaces: []
# With createNamespaces=false: confirms that you label the privileged namespaces yourself.
privilegedNamespacesAreLabelled: false
