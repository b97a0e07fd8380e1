"""The programs that Pulumi needs beside its Python SDKs."""
