"""The types that the kinds share, in one place to import from."""

from crds.backends import Account, Cache, Database, DatabaseTls, Messaging, MessagingTls
from crds.options import SecretOption
from crds.references import (
    ApplicationCredentialRef,
    ExtraMount,
    LocalRef,
    NamedRef,
    SecretKeyRef,
    SecretRef,
    SecretStoreRef,
)
from crds.workloads import Autoscaling, Budget, Deployment, Image, Jobs, Logging, Uwsgi, VerticalAutoscaling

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
