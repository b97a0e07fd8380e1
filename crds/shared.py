"""The types that the kinds share, in one place to import from."""

from crds.blocks.backends import Account, Cache, Database, DatabaseTls, Messaging, MessagingTls
from crds.blocks.references import (
    ApplicationCredentialRef,
    ExtraMount,
    LocalRef,
    NamedRef,
    SecretKeyRef,
    SecretRef,
    SecretStoreRef,
)
from crds.blocks.workloads import Autoscaling, Budget, Deployment, Image, Jobs, Logging, Uwsgi, VerticalAutoscaling
from crds.config.options import SecretOption

__all__ = [
    "Account",
    "ApplicationCredentialRef",
    "Autoscaling",
    "Budget",
    "Cache",
    "Database",
    "DatabaseTls",
    "Deployment",
    "ExtraMount",
    "Image",
    "Jobs",
    "LocalRef",
    "Logging",
    "Messaging",
    "MessagingTls",
    "NamedRef",
    "SecretKeyRef",
    "SecretOption",
    "SecretRef",
    "SecretStoreRef",
    "Uwsgi",
    "VerticalAutoscaling",
]
