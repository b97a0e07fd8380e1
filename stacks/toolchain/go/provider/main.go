// The provider's own main package embeds generated files that its Go module leaves out, so it does not compile.
// This one serves the same provider with an empty schema, which only `import_`, `.get()` and code generation read.
package main

import (
	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"
	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/version"
)

func main() {
	provider.Serve("kubernetes", version.Version, []byte("{}"), []byte("{}"))
}
